import { randomBytes } from "node:crypto";

// No i, l, o or u, which are misread when typed from a screen.
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

export function newId(length: number): string {
  return Array.from(randomBytes(length), (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}
