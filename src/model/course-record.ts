import type { Course } from "./course.ts";
import type { PullRequestOptions } from "./options.ts";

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
