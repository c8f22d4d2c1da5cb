/** Who asked for something. The journal records it. */
export interface Actor {
  /** An `agent` is a program that acts on its own judgement, and a `rule` is one of the scheduler's. */
  kind: "person" | "agent" | "rule";
  /** Where the person is, such as `cli` or `board`, or which agent or rule it is. */
  name: string;
}

/** What an operation needs of its actor. To `widen` is to lift a limit that a sandbox, a hook or a check sets. */
export type Right = "read" | "work" | "deliver" | "decide" | "force" | "widen" | "administer";

const AGENTS_RIGHTS: Right[] = ["read", "work"];

export function hasRight({ kind }: Actor, right: Right): boolean {
  return kind === "person" || AGENTS_RIGHTS.includes(right);
}

/** What every call carries besides its input. */
export interface Caller {
  actor: Actor;
  signal?: AbortSignal | undefined;
}
