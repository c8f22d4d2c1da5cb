import { randomBytes } from "node:crypto";

// No i, l, o or u, which are misread when typed from a screen.
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

export function newId(length: number): string {
  return Array.from(randomBytes(length), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

export const TASK_ID_LENGTH = 6;

/** Without a digit, it may as well be a word. */
export function looksLikeTaskId(word: string): boolean {
  return word.length === TASK_ID_LENGTH && /\d/.test(word) && [...word].every((letter) => ALPHABET.includes(letter));
}
