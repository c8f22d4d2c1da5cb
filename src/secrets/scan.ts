// Looks for secrets in text of any size, with little of it in memory.

import { StringDecoder } from "node:string_decoder";
import type { Redactor } from "./redactor.ts";
import { MAX_SHAPE } from "./shapes.ts";

const WINDOW = 256 * 1024;
const MARKER = /\n<{7} /g;

export class Scan {
  readonly secrets = new Set<string>();
  /** The lines that begin a conflict. */
  markers = 0;
  readonly #redactor: Redactor;
  readonly #decoder = new StringDecoder();
  #text = "\n";
  /** What lies before this in the text has been looked at, and is only context. */
  #from = 0;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  add(bytes: Buffer): void {
    this.#text += this.#decoder.write(bytes);
    const margin = Math.max(MAX_SHAPE, this.#redactor.reach);
    if (this.#text.length < WINDOW + 2 * margin) return;
    this.#look(this.#text.length - margin);
    this.#text = this.#text.slice(-2 * margin);
    this.#from = margin;
  }

  end(): void {
    this.#look(this.#text.length);
  }

  #look(to: number): void {
    const isNew = (start: number): boolean => start >= this.#from && start < to;
    for (const [start, end] of this.#redactor.spans(this.#text))
      if (isNew(start)) this.secrets.add(this.#text.slice(start, end));
    for (const { index } of this.#text.matchAll(MARKER)) if (isNew(index)) this.markers++;
  }
}
