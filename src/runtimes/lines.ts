import { BelayError } from "../model/error.ts";

const MAX_FRAME_BYTES = 32 * 1024 * 1024;
const KEPT_BYTES = 256;
const NEWLINE = 0x0a;

/** What is kept of a line that is past the limit. */
export interface Oversized {
  head: string;
  tail: string;
}

/** Text is decoded only at a line's end, so no character is cut. Of a line past the limit, only the ends are held. */
class Splitter {
  readonly #limit: number;
  #parts: Buffer[] = [];
  #size = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Whether the unfinished line is already past the limit. */
  get isOverLimit(): boolean {
    return this.#size > this.#limit;
  }

  /** Returns the lines that the chunk completes. */
  write(chunk: Buffer): (string | Oversized)[] {
    const lines: (string | Oversized)[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      // Nearly every line lies within one chunk, and needs no copy.
      if (this.#size === 0 && end - start <= this.#limit) lines.push(chunk.toString("utf8", start, end));
      else {
        this.#add(chunk.subarray(start, end));
        lines.push(this.#take());
      }
      start = end + 1;
    }
    if (start < chunk.length) this.#add(chunk.subarray(start));
    return lines;
  }

  /** Returns the last line, if it had no line break. */
  end(): (string | Oversized)[] {
    return this.#size > 0 ? [this.#take()] : [];
  }

  #add(part: Buffer): void {
    this.#size += part.length;
    this.#parts.push(part);
    if (!this.isOverLimit) return;
    const held = Buffer.concat(this.#parts);
    this.#parts = [Buffer.concat([held.subarray(0, KEPT_BYTES), held.subarray(KEPT_BYTES).subarray(-KEPT_BYTES)])];
  }

  #take(): string | Oversized {
    const held = Buffer.concat(this.#parts);
    const line = this.isOverLimit
      ? { head: String(held.subarray(0, KEPT_BYTES)), tail: String(held.subarray(-KEPT_BYTES)) }
      : String(held);
    this.#parts = [];
    this.#size = 0;
    return line;
  }
}

/** Splits bytes into lines, and goes on after one that is too long. */
export async function* splitLines(input: AsyncIterable<Buffer>, limit: number): AsyncGenerator<string | Oversized> {
  const splitter = new Splitter(limit);
  for await (const chunk of input) yield* splitter.write(chunk);
  yield* splitter.end();
}

/** The same in a batch for each read, but it throws as soon as a line is too long, since that may never end. */
export async function* readLines(input: AsyncIterable<Buffer>, limit = MAX_FRAME_BYTES): AsyncGenerator<string[]> {
  const splitter = new Splitter(limit);
  const whole = (line: string | Oversized): string => {
    if (typeof line !== "string") throw tooLarge(limit);
    return line;
  };
  for await (const chunk of input) {
    const lines = splitter.write(chunk).map(whole);
    if (lines.length > 0) yield lines;
    if (splitter.isOverLimit) throw tooLarge(limit);
  }
  for (const last of splitter.end()) yield [whole(last)];
}

/** All of the input, as one frame. */
export async function readWhole(input: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > MAX_FRAME_BYTES) throw tooLarge(MAX_FRAME_BYTES);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function tooLarge(limit: number): BelayError {
  const message = `The agent sent a message larger than the limit of ${limit / 1024 / 1024} MiB.`;
  return new BelayError("frame-too-large", message, "ask it to work on that content in smaller parts.");
}
