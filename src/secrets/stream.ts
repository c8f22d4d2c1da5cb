import type { Redactor } from "./redactor.ts";

// This much of a long secret's start tells nothing, and it is common at the end of ordinary text.
const HARMLESS_PREFIX = 4;
// Longer than any credential shape, so that only a stream of nothing but secrets reaches it.
const MAX_HELD = 64 * 1024;
// Stands for dropped text, so that the cut is not taken for the start of a word, where a credential may begin.
const MID_WORD = "0";

/** Redacts text that arrives in pieces, by holding back an ending that may be the start of a secret. */
export class RedactedStream {
  readonly #redactor: Redactor;
  /** The end of what was given out, kept as context, followed by what was not. */
  #buffer = "";
  #given = 0;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  get holding(): boolean {
    return this.#given < this.#buffer.length;
  }

  /** Takes more text, and returns what is now safe. */
  write(text: string): string {
    this.#buffer += text;
    const settled = this.#redactor.settledLength(this.#buffer);
    return this.#give(this.#buffer.length - settled > MAX_HELD ? this.#buffer.length : settled);
  }

  /** For a pause in the stream: gives up a harmless ending, so that a reader is not left a few letters short. */
  pause(): string {
    const doubtful = this.#buffer.slice(this.#redactor.settledLength(this.#buffer));
    const tellsMuch = (secret: string): boolean => secret.startsWith(doubtful) && doubtful.length > secret.length / 4;
    const isHarmless = doubtful.length <= HARMLESS_PREFIX && !this.#redactor.values().some(tellsMuch);
    return isHarmless && doubtful.isWellFormed() ? this.end() : "";
  }

  end(): string {
    return this.#give(this.#buffer.length);
  }

  #give(upTo: number): string {
    if (upTo <= this.#given) return "";
    const text = this.#redactor.text(this.#buffer, this.#given, upTo);
    const dropped = Math.max(0, upTo - this.#redactor.reach);
    const kept = (dropped > 0 ? MID_WORD : "") + this.#buffer.slice(dropped);
    this.#given = kept.length - (this.#buffer.length - upTo);
    this.#buffer = kept;
    return text;
  }
}

/** The last part of a stream. It is redacted before it is cut, so that the cut cannot hide a secret's start. */
export class RedactedTail {
  readonly #stream: RedactedStream;
  readonly #limit: number;
  #tail = "";

  constructor(redactor: Redactor, limit: number) {
    this.#stream = new RedactedStream(redactor);
    this.#limit = limit;
  }

  /** So far, without an ending that may be the start of a secret. */
  get text(): string {
    return this.#tail;
  }

  write(text: string): void {
    this.#tail = (this.#tail + this.#stream.write(text)).slice(-this.#limit);
  }

  end(): string {
    return (this.#tail + this.#stream.end()).slice(-this.#limit).toWellFormed();
  }
}
