import { createHash, randomBytes, timingSafeEqual } from "node:crypto";

/** The prefix lets the redactor know one, wherever it turns up. */
export function newSecret(): string {
  return `belay_${randomBytes(32).toString("hex")}`;
}

/** Takes the same time wherever the two differ. */
export function isSameSecret(given: string, secret: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(hash(given), hash(secret));
}
