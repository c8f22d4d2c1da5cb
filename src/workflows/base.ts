import type { Commit } from "../git/commits.ts";
import { listCommits } from "../git/commits.ts";
import { commitTree } from "../git/git.ts";
import type { History } from "../git/history.ts";
import type { Work } from "../git/merge.ts";
import { underWayIn } from "../git/operation.ts";
import type { Repository } from "../git/repository.ts";
import { findCommit, isAncestor } from "../git/repository.ts";
import type { Worktree } from "../git/worktree.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import type { Delivery } from "../model/evidence.ts";
import { step } from "../model/step.ts";
import type { TaskRecord } from "../store/tasks.ts";

/** The task's latest merge from this base, if `tip` has it. One that was undone, or made elsewhere, is none. */
export async function mergeIn(
  repository: Repository,
  deliveries: Delivery[],
  base: string,
  tip: string,
): Promise<Delivery | undefined> {
  for (const delivery of deliveries.toReversed()) {
    const candidate = delivery.state === "merged" && delivery.baseCommit === base;
    if (candidate && (await isAncestor(repository, delivery.commit, tip))) return delivery;
  }
  return undefined;
}

export interface Unmerged {
  work: Work;
  commits: Commit[];
}

/** What of a task is yet to be merged into `tip`. After a merge that is what changed since. */
export async function unmergedWork(
  deliveries: Delivery[],
  { place, tree, history }: { place: Worktree; tree: string; history: History },
  tip: string,
): Promise<Unmerged> {
  const { base, own, heads, roots } = history;
  const merged = await mergeIn(place.repository, deliveries, base, tip);
  if (!merged) return { work: { tree, baseCommit: base }, commits: own };
  const since = await listCommits(place, heads, [...roots, merged.head ?? merged.commit]);
  return {
    work: { tree, baseCommit: await commitTree(place, merged.tree, base, "Merged") },
    commits: own.filter(({ id }) => since.includes(id)),
  };
}

export function targetOf({ id, target }: TaskRecord, wanted: string | undefined, option: "into" | "onto"): string {
  const branch = wanted ?? target;
  if (branch) return branch;
  throw new BelayError("no-target", `Task ${id} did not start from a branch.`, "name one.", { option });
}

export async function tipOf(repository: Repository, branch: string): Promise<string> {
  const tip = await findCommit(repository, `refs/heads/${branch}`);
  if (tip) return tip;
  throw new BelayError(
    "no-target",
    `There is no branch "${branch}" in ${repository.path}.`,
    "create it, or name another.",
  );
}

/** Neither an update nor a delivery can go on from the middle of a merge, a rebase or a bisect. */
export function requireSettled(id: string, worktree: Worktree, conflicts: string[]): void {
  if (conflicts.length > 0) {
    const hint = `resolve each in ${worktree.path} and mark it with \`git add\`, or ask the agent.`;
    throw new BelayError("merge-conflict", `Task ${id} has unresolved conflicts in ${nameSome(conflicts, 10)}.`, hint, {
      next: step("send", id),
    });
  }
  const { operation } = underWayIn(worktree);
  if (!operation) return;
  const hint =
    "have whoever began it finish it, check out the task's branch in its worktree, or go back to an earlier run.";
  throw new BelayError("git-in-progress", `Task ${id} is in the middle of a ${operation}.`, hint, {
    next: step("rewind", id),
  });
}
