import { BelayError } from "./error.ts";

/** Who asked for something. The journal records it. */
export interface Actor {
  /** An `agent` is a program that acts on its own judgement, and a `rule` is one of the scheduler's. */
  kind: "person" | "agent" | "rule";
  /** Where the person is, such as `cli` or `board`, or which agent or rule it is. */
  name: string;
}

/** What an operation needs of its actor. To `widen` is to lift a limit that a sandbox, a hook or a check sets. */
export type Right = "read" | "work" | "discard" | "deliver" | "decide" | "force" | "widen" | "administer";

const AGENTS_RIGHTS: Right[] = ["read", "work"];

const ALLOWED_BY: Record<Right, string> = {
  read: "read this",
  work: "start or change work",
  discard: "remove a task, or what a person wrote",
  deliver: "accept or deliver a task",
  decide: "decide a request, or choose the preset that does",
  force: "force a delivery",
  widen: "widen a sandbox or a budget, or skip a hook or a check",
  administer: "change this machine's set-up",
};

/** `option` is the field of the input that needs the right. */
export function requireRight({ kind }: Actor, right: Right, option?: string): void {
  if (kind === "person" || AGENTS_RIGHTS.includes(right)) return;
  throw new BelayError("forbidden", `Only a person can ${ALLOWED_BY[right]}.`, "ask a person to do it.", { option });
}

/** What every call carries besides its input. */
export interface Caller {
  actor: Actor;
  signal?: AbortSignal | undefined;
}
