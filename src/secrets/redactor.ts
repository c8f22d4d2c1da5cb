import { AccountFilter } from "./account.ts";
import { MAX_LEAD, MAX_SHAPE, openShapeStart, WHOLE_SHAPES } from "./shapes.ts";

export const MASK = "[redacted]";
const CREDENTIAL_FIELD =
  /^((proxy-)?authorization|(set-)?cookie|(x-)?api[-_]?key|password|(client[-_]?)?secret|(access|refresh|auth|id)[-_]?token)$/i;
const MIN_LENGTH = 6;
/** Smaller numbers are counts and sizes, which must stay numbers. */
const MIN_NUMBER = 100_000_000;
const MAX_DEPTH = 64;

type Span = [start: number, end: number];

/** Stored text that is fit to send. An agent might take a placeholder for the real thing, so its lines are dropped. */
export function withoutPlaceholders(stored: string): string {
  const lines = stored.split("\n");
  return lines.map((line) => (line.includes(MASK) ? "(a line that held a secret is left out)" : line)).join("\n");
}

/** Makes the projection of text or data that may be stored or shown. */
export class Redactor {
  readonly account = new AccountFilter();
  readonly #values = new Set<string>();
  /** How far back a secret can start and still reach a given position. */
  reach = MAX_LEAD;

  constructor(values: string[]) {
    this.learn(values);
  }

  learn(values: string[]): void {
    // Masking anything shorter would garble ordinary text.
    for (const value of values.filter(({ length }) => length >= MIN_LENGTH)) {
      for (const spelling of [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())]) {
        this.#values.add(spelling);
        this.reach = Math.max(this.reach, spelling.length);
      }
    }
  }

  /** In every spelling. */
  values(): string[] {
    return [...this.#values];
  }

  /** The known values that the text holds, for another process to learn. */
  valuesIn(text: string): string[] {
    return this.values().filter((value) => text.includes(value));
  }

  finds(text: string): boolean {
    return this.spans(text).length > 0;
  }

  /** Redacts `text[from, to)`, with the rest of the text as context. */
  text(text: string, from = 0, to = text.length): string {
    let result = "";
    let position = from;
    for (const [start, end] of this.spans(text)) {
      if (end <= from || start >= to) continue;
      result += text.slice(position, Math.max(start, position)) + MASK;
      position = end;
    }
    return (result + text.slice(position, Math.max(position, to))).toWellFormed();
  }

  /** For what an agent says about itself, which may name its account too. */
  report<T>(value: T): T {
    return this.account.data(this.data(value));
  }

  /** Masks each line of a secret by itself, so that every line keeps its number. */
  lines(text: string): string {
    let result = "";
    let position = 0;
    for (const [start, end] of this.spans(text)) {
      result += text.slice(position, start) + text.slice(start, end).replace(/[^\r\n]+/g, MASK);
      position = end;
    }
    return (result + text.slice(position)).toWellFormed();
  }

  /** Redacts a unified diff. The signs come off first, because they would hide a secret of several lines. */
  patch(patch: string): string {
    const maskFile = (file: string): string => {
      const unsigned = file.replace(/(?<=^|\n)[-+ ]/g, "");
      if (!this.finds(unsigned)) return file;
      const signs = file.split("\n").map((line) => /^[-+ ]?/.exec(line)?.[0] ?? "");
      const masked = this.lines(unsigned).split("\n");
      return masked.map((line, position) => signs[position] + line).join("\n");
    };
    // Apart, so that a key which a hunk cuts short cannot swallow the next file's header.
    return patch
      .split(/(?<=\n)(?=diff --git )/)
      .map(maskFile)
      .join("");
  }

  /** Redacts every string in JSON data, and the value of any field that is named like a credential. */
  data<T>(value: T): T {
    return this.#walk(value, 0) as T;
  }

  /** The length of the part of `text` whose redaction no later input can change. */
  settledLength(text: string): number {
    const farBack = Math.max(0, text.length - 2 * Math.max(MAX_SHAPE, this.reach));
    return farBack + this.#settledLength(text.slice(farBack));
  }

  #settledLength(text: string): number {
    let settled = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.length - 1 : text.length;
    settled = Math.min(settled, openShapeStart(text));
    for (const value of this.#values) {
      for (let start = Math.max(0, text.length - value.length); start < settled; start++) {
        if (text[start] === value[0] && value.startsWith(text.slice(start))) settled = start;
      }
    }
    // Never cut a secret in two.
    return (
      this.spans(text).find(([start, end]) => start < settled && settled <= end && settled < text.length)?.[0] ??
      settled
    );
  }

  #walk(value: unknown, depth: number, isCredential = false): unknown {
    if (typeof value === "string") return isCredential ? MASK : this.text(value);
    if (typeof value === "number" && !Number.isFinite(value)) return null;
    if (typeof value === "number" && value >= MIN_NUMBER && this.#values.has(String(value))) return MASK;
    if (value === null || typeof value !== "object") return value;
    if (depth > MAX_DEPTH) return "[nested too deeply]";
    if (Array.isArray(value)) return value.map((item) => this.#walk(item, depth + 1, isCredential));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        this.text(key),
        this.#walk(item, depth + 1, CREDENTIAL_FIELD.test(key)),
      ]),
    );
  }

  /** Where the secrets are: in order, and joined where they touch. */
  spans(text: string): Span[] {
    const found: Span[] = [];
    for (const value of this.#values) {
      for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) found.push([at, at + value.length]);
    }
    for (const shape of WHOLE_SHAPES) {
      for (let match = shape.exec(text); match; match = shape.exec(text)) found.push(match.indices?.[1] as Span);
    }
    const joined: Span[] = [];
    for (const span of found.sort((a, b) => a[0] - b[0])) {
      const last = joined.at(-1);
      if (last && span[0] <= last[1]) last[1] = Math.max(last[1], span[1]);
      else joined.push(span);
    }
    return joined;
  }
}
