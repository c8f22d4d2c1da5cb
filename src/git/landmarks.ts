// The commits by which a task's own work is told from what it took in. Git forgets these after a force-push.

import { isDeepStrictEqual } from "node:util";
import { readNote, writeNote } from "../process/note.ts";
import { ownFile } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

export interface Landmarks {
  /** Where its target has been. */
  targets: string[];
  /** What it has been based on. */
  bases: string[];
  /** What Belay has pushed of it. */
  pushed: string[];
  /** Its commits that were delivered as they are, each with its base at the time. */
  delivered: Record<string, string>;
  /** The same for all that a run has found to be its own, and for the copies that a merge has made of them. */
  made: Record<string, string>;
}

export function landmarksOf({ gitDir }: Worktree): Landmarks {
  return readNote(ownFile(gitDir, "landmarks")) ?? { targets: [], bases: [], pushed: [], delivered: {}, made: {} };
}

/** Adds to those that are known. With `afresh`, the delivered commits are the target's from now on. */
export function noteLandmarks(worktree: Worktree, more: Partial<Landmarks>, { afresh = false } = {}): void {
  const known = landmarksOf(worktree);
  const both = (name: "targets" | "bases" | "pushed"): string[] => [
    ...new Set([...known[name], ...(more[name] ?? [])]),
  ];
  const now: Landmarks = {
    targets: both("targets"),
    bases: both("bases"),
    pushed: both("pushed"),
    delivered: { ...(afresh ? {} : known.delivered), ...more.delivered },
    made: { ...known.made, ...more.made },
  };
  if (!isDeepStrictEqual(now, known)) writeNote(ownFile(worktree.gitDir, "landmarks"), now);
}
