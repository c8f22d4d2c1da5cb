// Before a worktree goes, all that Git holds of it moves into the user's repository.

import type { Checkpoint } from "../model/evidence.ts";
import { loadState } from "./checkpoint.ts";
import { listCommits } from "./commits.ts";
import { withLines } from "./entries.ts";
import { commitTree, git } from "./git.ts";
import { deleteBranch, keepOnBranch, moveBranch } from "./holds.ts";
import { landmarksOf } from "./landmarks.ts";
import { largeFilesIn } from "./lfs.ts";
import { handOver, inStore, presentObjects } from "./objects.ts";
import type { Refs } from "./refs.ts";
import { findCommit, isAncestor, treeOf } from "./repository.ts";
import { changeRefs, commitsIn, stashedIn, stateAt } from "./state.ts";
import type { Submodule } from "./submodules.ts";
import { committedPart, linkedIn, submodulesOf } from "./submodules.ts";
import type { GitState, Worktree } from "./worktree.ts";

export interface Saving {
  id: string;
  title: string;
  /** The task's branch, which stays if it has commits that the target lacks. */
  branch: string | null;
  isMerged: boolean;
  /** The last is the worktree as it is. */
  checkpoints: (Checkpoint & { label: string })[];
}

export function savedRef(id: string): string {
  return `refs/belay/saved/${id}`;
}

/** The files go under `savedRef`. Other branches, tags, the stash and earlier states go under `refs/belay/kept/<id>/`. */
export async function saveWorktree(worktree: Worktree, saving: Saving): Promise<void> {
  const moments = saving.checkpoints.map((checkpoint) => ({
    label: checkpoint.label,
    tree: checkpoint.files ?? checkpoint.tree,
    state: loadState(worktree, checkpoint) ?? stateAt(checkpoint.baseCommit),
  }));
  await saveMoments(worktree, saving, moments);
}

interface Moment {
  label: string;
  tree: string;
  state: GitState;
}

async function saveMoments(worktree: Worktree, saving: Saving, moments: Moment[], isSubmodule = false): Promise<void> {
  const { id, title, branch } = saving;
  const last = moments.at(-1);
  if (!last) return;
  const { state } = last;
  const heads = [state.commit ?? worktree.base, state.merging ?? []].flat();
  const saved = await commitTree(
    worktree,
    last.tree,
    heads,
    `${title}\n\nThe worktree of Belay task ${id} when it was removed.\n`,
  );
  const others = Object.entries(state.refs).filter(
    ([name]) => name !== `refs/heads/${branch}` || name !== state.branch,
  );
  const earlier = await chainOf(worktree, moments, saved);
  const kept: Refs = {
    ...Object.fromEntries(others.map(([name, commit]) => [name.slice("refs/".length), commit])),
    ...Object.fromEntries(
      stashedIn(state)
        .reverse()
        .map((commit, position) => [`stash/${position}`, commit]),
    ),
    ...(state.autostash && { autostash: state.autostash }),
    ...(earlier && { earlier }),
  };
  const isAsGiven =
    Object.keys(kept).length === 0 &&
    last.tree === (await treeOf(worktree, worktree.base)) &&
    heads.join() === worktree.base;
  if (!isSubmodule || !isAsGiven) {
    const own = state.refs[`refs/heads/${branch}`];
    const refs = [
      [savedRef(id), saved],
      ...Object.entries(kept).map(([name, commit]) => [`refs/belay/kept/${id}/${name}`, commit]),
    ];
    await handOver(worktree, [saved, ...Object.values(kept), own ?? []].flat());
    await changeRefs(
      worktree.repository,
      refs.map(([name, commit]) => `update ${name}\0${commit}`),
    );
    await leaveBranch(worktree, saving, own, earlier ?? saved);
  }
  for (const submodule of submodulesOf(worktree))
    await saveMoments(submodule, saving, await momentsOf(worktree, submodule, moments), true);
}

async function momentsOf(parent: Worktree, submodule: Submodule, moments: Moment[]): Promise<Moment[]> {
  const own: Moment[] = [];
  for (const { label, tree, state } of moments) {
    const link = (await linkedIn(parent, tree)).find((each) => each.submodule.gitDir === submodule.gitDir)?.commit;
    const inner = link && (state.submodules[submodule.name] ?? stateAt(await committedPart(parent, link)));
    if (inner) own.push({ label, tree: await treeOf(parent, link), state: inner });
  }
  return own;
}

/** One commit for each state that the last does not hold, with its commits as more parents. Undefined if there is none. */
async function chainOf(worktree: Worktree, moments: Moment[], saved: string): Promise<string | undefined> {
  const last = moments.at(-1) as Moment;
  const held = new Set([last.tree, await treeOf(worktree, worktree.base)]);
  const reached = [saved, worktree.base, ...commitsIn(last.state)];
  let tip: string | undefined;
  const add = async (tree: string, parents: string[], label: string): Promise<void> => {
    if (held.has(tree) && parents.length === 0) return;
    // Apart, because `git lfs prune` sees no file that a merge adds.
    if (parents.length > 0)
      tip = await commitTree(worktree, `${tip ?? saved}^{tree}`, [tip ?? saved, ...parents], `Commits of: ${label}\n`);
    tip = await commitTree(worktree, tree, tip ?? saved, `${label}\n`);
    held.add(tree);
    reached.push(...parents);
  };
  for (const { label, tree, state } of moments) {
    const commits = await presentObjects(worktree, commitsIn(state));
    const lost = new Set(await listCommits(worktree, commits, reached));
    await add(
      tree,
      commits.filter((commit) => lost.has(commit)),
      label,
    );
    const staged = state.staged.filter((line) => /^\w+ \w+ 0\t/.test(line));
    if (await isStagedApart(worktree, staged, tree))
      await add(await withLines(worktree, state.commit ?? worktree.base, staged), [], `What was staged: ${label}`);
  }
  return tip;
}

/** Whether the index has content that the files lack. */
async function isStagedApart(worktree: Worktree, staged: string[], tree: string): Promise<boolean> {
  const present = staged.filter((line) => !line.startsWith("0"));
  return present.length > 0 && (await withLines(worktree, tree, present)) !== tree;
}

/** `git lfs prune` keeps only what a branch leads to, so LFS files of the task's own need one at `all`. */
async function leaveBranch(
  worktree: Worktree,
  { id, branch, isMerged }: Saving,
  own: string | undefined,
  all: string,
): Promise<void> {
  const { repository, objects, base } = worktree;
  if (!branch) return;
  const held = await findCommit(repository, `refs/heads/${branch}`);
  const isPlaceholder = !held || [base, ...landmarksOf(worktree).bases].includes(held);
  const canMove = async (commit: string): Promise<boolean> => isPlaceholder || isAncestor(repository, held, commit);
  const hasCommits =
    own && !isMerged && (await listCommits(worktree, [own], [base, ...landmarksOf(worktree).bases])).length > 0;
  const hasLargeFiles = largeFilesIn(objects).length > 0 && (await hasOwnLargeFiles(worktree, all));
  if (hasLargeFiles) await keepOnBranch(worktree, `${branch}-saved`, id, all);
  if (hasCommits && (await canMove(own))) await moveBranch(repository, branch, own);
  else if (held && isPlaceholder) await deleteBranch(repository, branch);
}

async function hasOwnLargeFiles(worktree: Worktree, commit: string): Promise<boolean> {
  const args = [
    "log",
    "--max-count=1",
    "--format=%H",
    "--no-textconv",
    "-G^oid sha256:",
    commit,
    "--not",
    "--branches",
    "--remotes",
  ];
  return (await git(inStore(worktree), args)) !== "";
}
