/** Sixteen times the longest command. */
const MAX_CHARACTERS = 1024 * 1024;

/** Counts the text that one request makes policy read. Nested scripts, `$PWD` and a long folder each multiply it. */
export class Budget {
  #left = MAX_CHARACTERS;

  /** Returns the text, or throws if there has been too much. */
  spend(text: string): string {
    this.#left -= text.length + 1;
    if (this.#left < 0) throw new RangeError("The request takes too much work to judge.");
    return text;
  }
}
