// Where Git is to stand once a task's work has moved onto a newer commit of its target.

import type { Commit, Person } from "./commits.ts";
import { copyCommit, identityOf, listCommits, replay } from "./commits.ts";
import { entriesBetween, lineOf } from "./entries.ts";
import { commitTree, gitLine } from "./git.ts";
import type { History } from "./history.ts";
import { publishedOf } from "./history.ts";
import type { Merged } from "./merge.ts";
import { applyWork } from "./merge.ts";
import { inStore } from "./objects.ts";
import { movedTo } from "./state.ts";
import type { GitState, Worktree } from "./worktree.ts";
import { headOf } from "./worktree.ts";

/** `merged` is all the work on that commit, and `commits` are the task's own that are yet to be delivered. */
export async function stateAfterUpdate(
  worktree: Worktree,
  {
    state,
    history,
    commits,
    merged,
    onto,
  }: { state: GitState; history: History; commits: Commit[]; merged: Merged; onto: string },
): Promise<GitState> {
  const head = await moveCommits(worktree, history, commits, onto);
  const isConflicted = merged.stages.length > 0;
  const paths = [...new Set(merged.stages.map((line) => line.slice(line.indexOf("\t") + 1)))];
  const unmerged = [...paths.map((path) => `0 ${"0".repeat(onto.length)} 0\t${path}`), ...merged.stages];
  const moved = {
    ...movedTo(state, head ?? headOf(worktree)),
    merged: isConflicted ? merged.tree : null,
    submodules: {},
  };
  if (head) return { ...moved, staged: unmerged };
  // As `git merge` leaves it when it stops at a conflict.
  const entries = await entriesBetween(worktree, headOf(worktree), merged.tree);
  return { ...moved, merging: onto, staged: [...entries.map(lineOf), ...unmerged] };
}

/** A rebase where that is clean and rewrites nothing published, or else a merge. Undefined if that has conflicts. */
async function moveCommits(
  worktree: Worktree,
  history: History,
  commits: Commit[],
  onto: string,
): Promise<string | undefined> {
  if (commits.length === 0) return onto;
  const place = inStore(worktree);
  const head = headOf(worktree);
  // After a force-push, a merge would keep what the target has dropped.
  const canMerge =
    commits.length === history.own.length && (await listCommits(place, history.roots, [onto])).length === 0;
  const published = await publishedOf(worktree, history);
  if (!canMerge || commits.every(({ id }) => !published.has(id))) {
    const replayed = await replay(place, commits, onto);
    let tip = onto;
    for (const commit of replayed.commits) tip = await copyCommit(place, commit, commit.tree, [tip]);
    if (!canMerge || replayed.skipped.length === 0) return tip;
  }
  const from = await gitLine(place, ["merge-base", head, onto], { accept: [1] });
  const { tree, conflicts } = await applyWork(
    place,
    { baseCommit: from || history.base, tree: `${head}^{tree}` },
    onto,
  );
  if (conflicts.length > 0) return undefined;
  const now = { ...commits.at(-1)?.committer, date: `${Math.floor(Date.now() / 1000)} +0000` } as Person;
  const identity = { ...identityOf("AUTHOR", now), ...identityOf("COMMITTER", now) };
  return commitTree(
    place,
    tree,
    [head, onto],
    `Merge ${worktree.target ?? onto.slice(0, 12)} into the task\n`,
    identity,
  );
}
