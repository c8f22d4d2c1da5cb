import { BelayError } from "./error.ts";

/** Who asked for something. The journal records it. */
export interface Actor {
  /** A `device` is a person at one that was paired, an `agent` a program that acts on its own judgement, and a `rule` one of the scheduler's. */
  kind: "person" | "device" | "agent" | "rule";
  /** Where the person is, such as `cli` or `board`, or which device, agent or rule it is. */
  name: string;
  /** What the user's settings allow it beyond its kind's rights. */
  granted?: Right[];
}

/** What an operation needs of its actor. */
export type Right = keyof typeof ALLOWED_BY;

const ALLOWED_BY = {
  read: "read this",
  work: "start or change work",
  check: "give a task a check",
  annotate: "change what a person wrote, or has seen",
  discard: "remove a task or a discussion",
  deliver: "deliver a task",
  decide: "decide a request, accept a change, or choose the preset that decides",
  force: "force a delivery",
  /** To lift a limit that a sandbox, a hook or a check sets. */
  widen: "widen a sandbox or a budget, or skip a hook or a check",
  administer: "change this machine's set-up",
};

/** A person has all. A rule calls no operation, and acts for whoever began the task. */
const RIGHTS: Record<Exclude<Actor["kind"], "person">, Right[]> = {
  device: ["read", "work", "annotate", "deliver", "decide"],
  agent: ["read", "work", "check"],
  rule: [],
};

export function hasRight({ kind, granted = [] }: Actor, right: Right): boolean {
  return kind === "person" || [...RIGHTS[kind], ...granted].includes(right);
}

/** `option` is the field of the input that needs the right. */
export function requireRight(actor: Actor, right: Right, option?: string): void {
  if (!hasRight(actor, right)) throw forbidden(actor, ALLOWED_BY[right], option);
}

/** `what` completes "Only a person can …". */
export function forbidden({ kind }: Actor, what: string, option?: string): BelayError {
  if (kind !== "device")
    return new BelayError("forbidden", `Only a person can ${what}.`, "ask a person to do it.", { option });
  return new BelayError("forbidden", `A paired device cannot ${what}.`, "do it on Belay's own machine.", { option });
}

/** Whether all that it starts or drives must be in a sandbox, whatever the settings say. */
export function isKeptConfined({ kind }: Actor): boolean {
  return kind === "agent" || kind === "device";
}

/** What every call carries besides its input. */
export interface Caller {
  actor: Actor;
  signal?: AbortSignal | undefined;
  /** The main checkouts that it may reach. The default is all. */
  scope?: string[] | undefined;
  /** It may do nothing but read. */
  isReadOnly?: boolean | undefined;
}
