// Which of a worktree's commits are the task's own. Git's history says so, however it came about.

import { join } from "node:path";
import type { Commit } from "./commits.ts";
import { listCommits, readCommits } from "./commits.ts";
import { usersRefs } from "./directory.ts";
import { commitTree, gitLine, gitLines } from "./git.ts";
import { landmarksOf } from "./landmarks.ts";
import { applyWork } from "./merge.ts";
import { inStore } from "./objects.ts";
import { looseRef, readRefs } from "./refs.ts";
import { positionsOf, upstreamOf } from "./repository.ts";
import type { Worktree } from "./worktree.ts";
import { headOf } from "./worktree.ts";

export interface History {
  /** What the task's changes are measured from. Where no one commit has all that it took in, Belay makes one. */
  base: string;
  /** HEAD, and the other side of a merge that is not committed. */
  heads: string[];
  /** The target's commits that it builds on. */
  roots: string[];
  /** All above those, parents first. */
  commits: Commit[];
  /** The same, without the copies of the target's. */
  own: Commit[];
}

/** How many of the target's commits a cherry-pick is looked for in. */
const COMPARED = 2000;

export async function findBase(worktree: Worktree): Promise<string> {
  return (await historyOf(worktree)).base;
}

export async function historyOf(worktree: Worktree): Promise<History> {
  const heads = headsOf(worktree);
  if (isAtBase(worktree, heads)) return { base: worktree.base, heads, roots: [worktree.base], commits: [], own: [] };
  const { bases, delivered, made } = landmarksOf(worktree);
  const foreign = [worktree.base, ...bases, ...(await targetPositions(worktree))];
  let { commits, roots } = await above(worktree, heads, foreign);
  // The target had these commits from the task, so they stay the task's if that merge is undone.
  const undone = await offTarget(
    worktree,
    roots.filter((root) => made[root]),
  );
  const lower = roots.map((root) => delivered[root] ?? (undone.includes(root) ? made[root] : root) ?? root);
  if (lower.join() !== roots.join()) ({ commits, roots } = await above(worktree, heads, lower));
  const picks = await findPicks(
    worktree,
    commits.filter(({ id }) => !delivered[id]),
    foreign,
    heads,
  );
  const base = await combineRoots(worktree, roots, [...picks.values()]);
  return { base, heads, roots, commits, own: commits.filter(({ id }) => !picks.has(id)) };
}

function headsOf(worktree: Worktree): string[] {
  return [headOf(worktree), looseRef(worktree.gitDir, "MERGE_HEAD") ?? []].flat();
}

function isAtBase(worktree: Worktree, heads = headsOf(worktree)): boolean {
  const { delivered, made } = landmarksOf(worktree);
  return heads.every((head) => head === worktree.base && !delivered[head] && !made[head]);
}

/** Every commit that the target or its upstream is known to have been at. */
export async function targetPositions(worktree: Worktree): Promise<string[]> {
  const { repository, target, gitDir } = worktree;
  if (!target) return [];
  const upstream = await upstreamOf(repository, target);
  const logged = await positionsOf(repository, [`refs/heads/${target}`, upstream]);
  // A person may have fetched in the worktree.
  return [...logged, ...landmarksOf(worktree).targets, looseRef(gitDir, upstream) ?? []].flat();
}

/** The files that change when `historyOf` may give another answer for the same HEAD. */
export async function filesOfTarget(worktree: Worktree): Promise<string[]> {
  const { repository, target, gitDir } = worktree;
  if (!target || isAtBase(worktree)) return [];
  const upstream = await upstreamOf(repository, target);
  const refs = [`refs/heads/${target}`, upstream].flatMap((ref) => [ref, `logs/${ref}`]);
  const own = [...refs, "packed-refs", "reftable/tables.list"].map((name) => join(repository.gitDir, name));
  return [...own, join(gitDir, upstream)];
}

/** Those of the commits that neither the target nor its upstream has now. */
async function offTarget(worktree: Worktree, commits: string[]): Promise<string[]> {
  const { repository, target } = worktree;
  if (!target || commits.length === 0) return commits;
  return listCommits(inStore(worktree), commits, [`refs/heads/${target}`, await upstreamOf(repository, target)]);
}

async function above(
  worktree: Worktree,
  heads: string[],
  foreign: string[],
): Promise<Pick<History, "commits" | "roots">> {
  const commits = await readCommits(worktree, heads, foreign);
  const ids = new Set(commits.map(({ id }) => id));
  const below = [...new Set([...heads, ...commits.flatMap(({ parents }) => parents)])].filter((id) => !ids.has(id));
  const roots = below.length > 1 ? await gitLines(worktree, ["merge-base", "--independent", ...below]) : below;
  return { commits, roots: roots.length > 0 ? roots.sort() : [worktree.base] };
}

/** The target's commits that some of these are copies of, by the copy's id. A copy keeps author, date and subject. */
async function findPicks(
  worktree: Worktree,
  commits: Commit[],
  foreign: string[],
  heads: string[],
): Promise<Map<string, Commit>> {
  if (commits.length === 0) return new Map();
  const keyOf = ({ author, message }: Commit): string => `${author.email} ${author.date} ${message.split("\n", 1)}`;
  const theirs = await readCommits(worktree, foreign, heads, ["--no-merges", `--max-count=${COMPARED}`]);
  const { made } = landmarksOf(worktree);
  const byKey = new Map<string, Commit[]>();
  for (const commit of theirs)
    if (!made[commit.id]) byKey.set(keyOf(commit), [...(byKey.get(keyOf(commit)) ?? []), commit]);
  const timeOf = ({ committer }: Commit): number => Number.parseInt(committer.date, 10);
  const picks = new Map<string, Commit>();
  // If the target's is the later one, it is the copy.
  for (const commit of commits)
    for (const original of byKey.get(keyOf(commit)) ?? [])
      if (timeOf(original) <= timeOf(commit) && (await isSameChange(worktree, original, commit)))
        picks.set(commit.id, original);
  return picks;
}

async function isSameChange(worktree: Worktree, { parents: [from], tree }: Commit, copy: Commit): Promise<boolean> {
  const [onto] = copy.parents;
  return Boolean(
    from && onto && (await applyWork(inStore(worktree), { baseCommit: from, tree }, onto)).tree === copy.tree,
  );
}

async function combineRoots(
  worktree: Worktree,
  [first = worktree.base, ...others]: string[],
  picked: Commit[],
): Promise<string> {
  const place = inStore(worktree);
  let base = first;
  const add = async (commit: string, from: string | undefined): Promise<void> => {
    if (!from) return;
    const { tree } = await applyWork(place, { baseCommit: from, tree: `${commit}^{tree}` }, base);
    base = await commitTree(place, tree, [base, commit], "What the task took in");
  };
  for (const root of others) await add(root, await gitLine(place, ["merge-base", base, root], { accept: [1] }));
  for (const { id, parents } of picked) await add(id, parents[0]);
  return base;
}

/** Those of the commits that a remote or one of the user's branches has. They are never rewritten. */
export async function publishedOf(worktree: Worktree, { commits, heads, roots }: History): Promise<Set<string>> {
  if (commits.length === 0) return new Set();
  const fetched = Object.entries(readRefs(worktree.gitDir)).filter(([name]) => name.startsWith("refs/remotes/"));
  const known = [
    ...Object.values(usersRefs(worktree)),
    ...fetched.map(([, id]) => id),
    ...landmarksOf(worktree).pushed,
  ];
  const own = new Set(await listCommits(worktree, heads, [...roots, ...known]));
  return new Set(commits.flatMap(({ id }) => (own.has(id) ? [] : id)));
}
