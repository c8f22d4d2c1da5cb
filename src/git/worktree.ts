import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../process/note.ts";
import { namesakesOf } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import type { GitPlace } from "./git.ts";
import type { Refs } from "./refs.ts";
import { headCommit } from "./refs.ts";
import type { Repository } from "./repository.ts";

/** A checkout that Belay made, with a Git directory of its own. */
export interface Worktree extends GitPlace {
  path: string;
  gitDir: string;
  index: string;
  /** The task's store, which its submodules and its disposable checkouts share. */
  objects: string;
  repository: Repository;
  /** The commit that its work was last known to start from. `findBase` says what that is now. */
  base: string;
  /** The repository's branch that the work is meant for. */
  target: string | null;
  /** Its agent is, so Git outside must run none of its files. */
  confined: boolean;
}

export function linkGitDirectory({ path, gitDir }: Worktree): void {
  removeFolder(join(path, ".git"));
  writeFileSync(join(path, ".git"), `gitdir: ${gitDir}\n`);
}

/** The index that a person's Git uses. */
export function indexOf({ gitDir }: Worktree): string {
  return join(gitDir, "index");
}

/** On a branch that has no commit yet, the base stands in. */
export function headOf({ gitDir, base }: Worktree): string {
  return headCommit(gitDir) ?? base;
}

/** Checks out a new branch at HEAD. */
export function attachBranch(worktree: Worktree, branch: string): void {
  replaceFile(join(worktree.gitDir, "refs/heads", branch), `${headOf(worktree)}\n`);
  replaceFile(join(worktree.gitDir, "HEAD"), `ref: refs/heads/${branch}\n`);
}

/** Removes its files and its Git directories, in any state. Its store stays. */
export function discardWorktree({ path, gitDir }: Pick<Worktree, "path" | "gitDir">): void {
  removeFolder(path);
  for (const folder of namesakesOf(gitDir)) removeFolder(folder);
}

export function agentsGitDir({ gitDir }: Worktree): string {
  return `${gitDir}-agent`;
}

export interface GitState {
  /** The full name of the branch that is checked out. */
  branch: string | null;
  /** Null on a branch that has no commit yet. */
  commit: string | null;
  /** The task's own branches, tags and notes. */
  refs: Refs;
  /** Of a merge that is not committed: the other side, and the tree that Git left in the worktree. */
  merging: string | null;
  merged: string | null;
  /** A rebase or a bisect that is under way, so that HEAD has only part of the work. */
  operation: string | null;
  /** The edits that a rebase or a merge has put aside until it ends. */
  autostash: string | null;
  /** The lines of the stash's log, oldest first. */
  stash: string[];
  /** How the index differs from the commit, in the form of `git update-index --index-info`, as Latin-1. */
  staged: string[];
  submodules: Record<string, GitState>;
}
