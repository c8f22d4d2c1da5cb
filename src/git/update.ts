// Where Git is to stand once a task's work has moved onto a newer commit of its target.

import type { Commit, Person } from "./commits.ts";
import { copyCommit, identityOf, listCommits, readCommits, replay } from "./commits.ts";
import { entriesBetween, lineOf } from "./entries.ts";
import { commitTree, gitLine } from "./git.ts";
import type { History } from "./history.ts";
import { publishedOf } from "./history.ts";
import type { Merged } from "./merge.ts";
import { applyWork } from "./merge.ts";
import { inStore } from "./objects.ts";
import { isAncestor } from "./repository.ts";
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
  return stateWith(worktree, { state, merged, onto }, await moveCommits(worktree, history, commits, onto));
}

/** The same for `onto` as others have left the task's own branch on a remote. `pushed` is where Belay left it. */
export async function stateAfterPull(
  worktree: Worktree,
  { state, merged, onto, pushed }: { state: GitState; merged: Merged; onto: string; pushed: string },
): Promise<GitState> {
  const head = headOf(worktree);
  const [last] = await readCommits(worktree, [head], [pushed], ["--max-count=1"]);
  // After a force-push, a merge would bring back what was dropped. Newer work then stays, as uncommitted changes.
  const mustMerge = last && (await isAncestor(worktree, pushed, onto));
  const moved = mustMerge
    ? await mergeInto(worktree, { onto, what: "what others pushed", from: pushed, by: last })
    : onto;
  return stateWith(worktree, { state, merged, onto }, moved);
}

/** Without a `head`, the merge with `onto` is left under way. */
async function stateWith(
  worktree: Worktree,
  { state, merged, onto }: { state: GitState; merged: Merged; onto: string },
  head: string | undefined,
): Promise<GitState> {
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
  const from = (await gitLine(place, ["merge-base", head, onto], { accept: [1] })) || history.base;
  return mergeInto(worktree, { onto, from, what: worktree.target ?? onto.slice(0, 12), by: commits.at(-1) });
}

/** A merge of HEAD and `onto`, which parted at `from`, by the committer of `by`. Undefined if it has conflicts. */
async function mergeInto(
  worktree: Worktree,
  { onto, from, what, by }: { onto: string; from: string; what: string; by: Commit | undefined },
): Promise<string | undefined> {
  const place = inStore(worktree);
  const head = headOf(worktree);
  const { tree, conflicts } = await applyWork(place, { baseCommit: from, tree: `${head}^{tree}` }, onto);
  if (conflicts.length > 0) return undefined;
  const now = { ...by?.committer, date: `${Math.floor(Date.now() / 1000)} +0000` } as Person;
  const identity = { ...identityOf("AUTHOR", now), ...identityOf("COMMITTER", now) };
  return commitTree(place, tree, [head, onto], `Merge ${what} into the task\n`, identity);
}
