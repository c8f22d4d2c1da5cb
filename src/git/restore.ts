import { lstatSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { BELAY_IDENTITY, git, gitLine, gitRecords, joinRecords } from "./git.ts";
import { withIndexCopy } from "./index-copy.ts";
import { findCommit, isAncestor } from "./repository.ts";
import { snapshot } from "./snapshot.ts";
import { linkedCommit, submodulesInPlace, type Worktree } from "./worktree.ts";

/** Turns a worktree that holds the tree `from` into one that holds `to`. Ignored files stay, but for `withObstacles`. */
export async function restoreTree(worktree: Worktree, from: string, to: string): Promise<void> {
  await fromTree(worktree, from, (scratch) => git(scratch, ["read-tree", "--reset", "-u", to]));
  for (const submodule of submodulesInPlace(worktree)) {
    const commit = await linkedCommit(worktree, to, submodule);
    if (!commit) continue;
    await restoreTree(submodule, await snapshot(submodule), commit);
    await setHead(submodule, (await isUncommitted(submodule, commit)) ? `${commit}^` : commit);
  }
}

/** The same, but Git refuses, before it touches any file, if one that it would replace is no longer as in `from`. */
export function advanceTree(worktree: Worktree, from: string, to: string): Promise<void> {
  return fromTree(worktree, from, async (scratch) => {
    await git(scratch, ["update-index", "-q", "--ignore-submodules", "--refresh"]);
    await git(scratch, ["read-tree", "-m", "-u", from, to]);
  });
}

/** `from`, with the ignored files that lie where `to` has others. Git would replace those without a word. */
export async function withObstacles(worktree: Worktree, from: string, to: string): Promise<string> {
  const added = await gitRecords(worktree, ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", from, to]);
  const obstacles = new Set(added.flatMap((path) => obstacleTo(worktree.path, path) ?? []));
  if (obstacles.size === 0) return from;
  return fromTree(worktree, from, async (scratch) => {
    const input = joinRecords([...obstacles].map((path) => `:(literal)${path}`));
    await git(scratch, ["add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"], { input });
    return gitLine(scratch, ["write-tree"]);
  });
}

/** Whatever is at the path, or a file where the path needs a folder. */
function obstacleTo(root: string, path: string): string | undefined {
  const names = path.split("/");
  for (let depth = 1; depth <= names.length; depth++) {
    const part = names.slice(0, depth).join("/");
    const found = lstatSync(join(root, part), { throwIfNoEntry: false });
    if (!found) return undefined;
    if (!found.isDirectory()) return part;
  }
  return path;
}

async function fromTree<T>(worktree: Worktree, tree: string, step: (scratch: Worktree) => Promise<T>): Promise<T> {
  const scratch = await withIndexCopy(worktree);
  try {
    await git(scratch, ["read-tree", "--reset", tree]);
    return await step(scratch);
  } finally {
    await rm(scratch.index, { force: true });
  }
}

/** Whether a submodule's commit is only a snapshot's stand-in for its uncommitted edits. */
export async function isUncommitted(submodule: Worktree, commit: string): Promise<boolean> {
  const args = ["rev-list", "--max-count=1", "--no-commit-header", "--format=%ce", commit, "--"];
  return (await gitLine(submodule, args, { accept: [128] })) === BELAY_IDENTITY.GIT_COMMITTER_EMAIL;
}

/** Moves the worktree's branch and touches no file. It stays unless it is at one of `from`, or `to` has all its commits. */
export async function moveBranch(worktree: Worktree, from: string[], to: string): Promise<void> {
  const head = await findCommit(worktree, "HEAD");
  if (head && head !== to && (from.includes(head) || (await isAncestor(worktree, head, to))))
    await setHead(worktree, to);
}

export async function setHead(worktree: Worktree, commit: string): Promise<void> {
  await git(worktree, ["update-ref", "HEAD", commit]);
  // The index that a person's Git uses there, or it would show the move as staged changes.
  await git({ ...worktree, index: join(worktree.gitDir, "index") }, ["read-tree", "--reset", commit]);
}
