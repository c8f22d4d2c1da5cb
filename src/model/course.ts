import type { Problem } from "./error.ts";

export const DELIVERIES = ["none", "merge", "pr"] as const;
export const MAX_ROUNDS = 20;

/** What follows a task's turns with nobody there: its checks are fixed, and it is reviewed and delivered. */
export interface Course {
  /** The runtime that reviews it. */
  review: string | null;
  deliver: (typeof DELIVERIES)[number];
  /** What happens on its pull request goes back to the agent. */
  follow: boolean;
  /** How many turns in a row Belay may start by itself. */
  rounds: number;
  /** Why it cannot go on without a person. Whatever they then run on the task has Belay look again. */
  halt: Problem | null;
}
