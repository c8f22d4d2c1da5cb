import type { Problem } from "./error.ts";
import type { PullRequestOptions } from "./options.ts";
import { count } from "./wording.ts";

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

/** Tells whether a process has the same variables as another had. Their values are never stored. */
export interface ShellMark {
  mark: string;
  /** Those that were set. */
  names: string[];
  /** PATH and the like, which hold no secret and so can be kept. */
  base: Record<string, string>;
  /** Covers all of that. Each shell has a watcher of its own. */
  shell: string;
}

/** With what only the scheduler needs. */
export interface CourseRecord extends Course {
  /** The last run before a person set the course. Rounds count from there. */
  since: string | null;
  /** The run after which nothing was left to do. */
  restedAfter: string | null;
  /** Of whoever set it. */
  variables: ShellMark | null;
  /** How the person asked for it to be delivered. */
  how: Pick<PullRequestOptions, "into" | "squash" | "verify">;
  /** What they asked of the pull request itself, until it is open. */
  opening: Pick<PullRequestOptions, "title" | "body" | "message" | "ready" | "project">;
  /** The concerns that the change had when a person last passed it. */
  seenConcerns: string[];
  /** The comments that have had their reply. */
  answered: string[];
}

export function newCourse(course: Partial<CourseRecord>): CourseRecord {
  const wishes = { review: null, deliver: "none", follow: false, rounds: 0, how: {}, opening: {} } as const;
  return {
    ...wishes,
    halt: null,
    since: null,
    restedAfter: null,
    variables: null,
    seenConcerns: [],
    answered: [],
    ...course,
  };
}

/** Completes "Belay …". */
export function describeCourse({ review, deliver, follow, rounds }: Course): string {
  const delivery = { none: "", merge: "merges it", pr: follow ? "follows its pull request" : "opens a pull request" };
  const steps = [review && `has ${review} review it`, delivery[deliver]].filter(Boolean).join(", then ");
  return `${steps || "checks it"}${rounds > 0 ? `, with ${count(rounds, "round")} of fixes` : ""}`;
}
