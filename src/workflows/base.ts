import { commitTree } from "../git/git.ts";
import type { Work } from "../git/merge.ts";
import { findCommit, isAncestor } from "../git/repository.ts";
import { moveBranch } from "../git/restore.ts";
import type { Worktree } from "../git/worktree.ts";
import { BelayError } from "../model/error.ts";
import type { Delivery } from "../model/evidence.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { everyPayload } from "../tasks/history.ts";

/** The task's latest merge from its present base, if `tip` has it. One that was undone, or made elsewhere, is none. */
export async function mergeIn(store: Store, task: TaskRecord, tip: string): Promise<Delivery | undefined> {
  for (const delivery of everyPayload(store, task.id, "delivery.updated").reverse()) {
    const candidate = delivery.state === "merged" && delivery.baseCommit === task.baseCommit;
    if (candidate && (await isAncestor(task.repository, delivery.commit, tip))) return delivery;
  }
  return undefined;
}

/** What of a task's tree is yet to be merged into `tip`. After a merge that is what changed since. */
export async function unmergedWork(store: Store, task: TaskRecord, tree: string, tip: string): Promise<Work> {
  const { repository, baseCommit } = task;
  const merged = await mergeIn(store, task, tip);
  return { tree, baseCommit: merged ? await commitTree(repository, merged.tree, baseCommit, "Merged") : baseCommit };
}

/** Moves the task's branch, unless it has a commit that is not Belay's own. */
export function moveTaskBranch(
  store: Store,
  { taskId, worktree }: { taskId: string; worktree: Worktree },
  to: string,
): Promise<void> {
  const delivered = everyPayload(store, taskId, "delivery.updated").map(({ commit }) => commit);
  return moveBranch(worktree, [worktree.base, ...delivered], to);
}

export function targetOf({ id, target }: TaskRecord, wanted: string | undefined, flag: string): string {
  const branch = wanted ?? target;
  if (branch) return branch;
  throw new BelayError("no-target", `Task ${id} did not start from a branch.`, `name one with ${flag}.`);
}

export async function tipOf({ repository }: TaskRecord, branch: string): Promise<string> {
  const tip = await findCommit(repository, `refs/heads/${branch}`);
  if (tip) return tip;
  throw new BelayError(
    "no-target",
    `There is no branch "${branch}" in ${repository.path}.`,
    "create it, or name another.",
  );
}
