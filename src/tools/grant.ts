import { randomBytes } from "node:crypto";
import { isSameSecret } from "../secrets/tokens.ts";

/** One run's leave to call tools. Its holder may list them at once, and call them from `activate` until `revoke`. */
export class Grant {
  readonly secret = randomBytes(24).toString("hex");
  readonly revoked: AbortSignal;
  readonly #revocation = new AbortController();
  #active = false;

  /** `halted` revokes it too, in the same instant, and so before anyone acts on that signal. */
  constructor(halted: AbortSignal) {
    this.revoked = AbortSignal.any([halted, this.#revocation.signal]);
  }

  /** Why no call may be served now, or null. */
  get fault(): string | null {
    if (this.revoked.aborted) return "the turn is over";
    return this.#active ? null : "the turn has not begun";
  }

  activate(): void {
    this.#active = true;
  }

  revoke(): void {
    this.#revocation.abort();
  }

  matches(presented: string): boolean {
    return isSameSecret(presented, this.secret);
  }
}
