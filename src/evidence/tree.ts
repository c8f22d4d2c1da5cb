import { existsSync } from "node:fs";
import { compareTrees, replayOnBase, type TreeDiff } from "../git/diff.ts";
import { pinTree } from "../git/pins.ts";
import { snapshot } from "../git/snapshot.ts";
import type { Worktree } from "../git/worktree.ts";
import { BelayError } from "../model/error.ts";
import type { Change } from "../model/task.ts";
import { aborted } from "../process/time.ts";
import type { Observer } from "./command.ts";

const STOPPED_SNAPSHOT_MS = 5000;

export function requirePresent(worktree: Worktree, taskId: string): void {
  if (existsSync(worktree.path)) return;
  const hint = `\`belay rm ${taskId}\` saves the last tree that Belay saw under a ref.`;
  throw new BelayError("worktree-missing", `The worktree ${worktree.path} is gone.`, hint);
}

/** The worktree's tree at this moment. */
export function currentTree(worktree: Worktree, taskId: string): Promise<string> {
  requirePresent(worktree, taskId);
  return snapshot(worktree);
}

/** The current tree, kept for as long as the task exists because evidence is about to name it. */
export async function witnessTree(worktree: Worktree, taskId: string): Promise<string> {
  const tree = await currentTree(worktree, taskId);
  await pinTree(worktree, taskId, tree);
  return tree;
}

/** The same, for a run. */
export function observeTree({ worktree, taskId, signal }: Observer): Promise<string> {
  return witnessTree(untilStopped(worktree, signal), taskId);
}

/** Once a run is stopped, Git gets a short while more there. One of the user's filters, or an agent's FIFO, may hang it. */
export function untilStopped(worktree: Worktree, signal: AbortSignal): Worktree {
  const overdue = new AbortController();
  void aborted(signal).then(() => setTimeout(() => overdue.abort(), STOPPED_SNAPSHOT_MS).unref());
  return { ...worktree, signal: overdue.signal };
}

/** `tree` without the changes that only setup made. */
export async function withoutSetup(worktree: Worktree, setupTree: string | null, tree: string): Promise<string> {
  return setupTree ? replayOnBase(worktree, setupTree, tree) : tree;
}

export async function describeChanges(
  worktree: Worktree,
  setupTree: string | null,
  tree: string,
): Promise<TreeDiff & { setupChanges: Change[] }> {
  const work = await withoutSetup(worktree, setupTree, tree);
  const setupChanges = work === tree ? [] : (await compareTrees(worktree.repository, work, tree)).changes;
  return { ...(await compareTrees(worktree.repository, worktree.base, work)), setupChanges };
}
