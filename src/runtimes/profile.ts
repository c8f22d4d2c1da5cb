import { BelayError } from "../model/error.ts";
import type { ControlCategory } from "./adapter.ts";

/** What Belay knows about one runtime. It is data: behaviour that differs is a named extension. */
export interface Profile {
  id: string;
  aliases: string[];
  label: string;
  tier: "registered-acp" | "generic-acp";
  command: string;
  args: string[];
  /** Beyond the base. Exact names; a trailing `*` marks a sensitive one. */
  environment: { id: string; names: string[] };
  /** Set before every prompt. A session that does not offer one of them is not prompted. */
  requiredControls: Partial<Record<ControlCategory, string>>;
  /** Files in the worktree through which the agent would start programs unasked on a later turn. */
  guardedPaths: string[];
  /** How to install it and how to sign in, each worded to follow "hint:". */
  install: string;
  signIn: string;
  acp: {
    /** For an agent whose sessions open even when nobody is signed in: the notification that tells. */
    signInSignal?: { method: string; isSignedIn(params: unknown): boolean };
  };
}

export function notSignedIn({ label, signIn }: Profile): BelayError {
  return new BelayError("sign-in-required", `${label} is installed but not signed in.`, `${signIn}.`);
}
