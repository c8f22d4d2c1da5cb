import { existsSync } from "node:fs";
import type { History } from "../git/history.ts";
import { findBase, historyOf } from "../git/history.ts";
import type { Work } from "../git/merge.ts";
import { looking } from "../git/objects.ts";
import type { Snapshot } from "../git/snapshot.ts";
import { readWorktree, snapshot } from "../git/snapshot.ts";
import type { Worktree } from "../git/worktree.ts";
import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import { aborted } from "../process/time.ts";
import type { Observer } from "./command.ts";

const STOPPED_SNAPSHOT_MS = 5000;

export function requirePresent({ path, repository, objects }: Worktree, taskId: string): void {
  if (!existsSync(repository.gitDir) || !objects) {
    const hint = "removing the task keeps its files. If the repository has moved, look at the task from its new place.";
    throw new BelayError("repository-missing", `The repository ${repository.path} is gone, or cannot be read.`, hint, {
      next: step("show", taskId),
    });
  }
  if (existsSync(path)) return;
  const hint = "removing the task saves the last tree that Belay saw under a ref.";
  throw new BelayError("worktree-missing", `The worktree ${path} is gone.`, hint, { next: step("rm", taskId) });
}

/** The worktree's tree at this moment. */
export function currentTree(worktree: Worktree, taskId: string): Promise<string> {
  requirePresent(worktree, taskId);
  return snapshot(worktree);
}

/** The same, with the commit that its changes are measured from. */
export async function currentWork(worktree: Worktree, taskId: string): Promise<Work> {
  const tree = await currentTree(worktree, taskId);
  return { tree, baseCommit: await findBase(worktree) };
}

/** Reads the worktree and stores nothing. The trees that `step` gets last only as long as it does. */
export function lookAt<T>(
  worktree: Worktree,
  taskId: string,
  step: (place: Worktree, seen: Snapshot, history: History) => Promise<T>,
): Promise<T> {
  requirePresent(worktree, taskId);
  return looking(worktree, async (place) => step(place, await readWorktree(place), await historyOf(place)));
}

/** The tree of a run's worktree. */
export function observeTree({ worktree, taskId, signal }: Observer): Promise<string> {
  return currentTree(untilStopped(worktree, signal), taskId);
}

/** Once a run is stopped, Git gets a short while more there. One of the user's filters may hang it. */
export function untilStopped(worktree: Worktree, signal: AbortSignal): Worktree {
  const overdue = new AbortController();
  void aborted(signal).then(() => setTimeout(() => overdue.abort(), STOPPED_SNAPSHOT_MS).unref());
  return { ...worktree, signal: overdue.signal };
}
