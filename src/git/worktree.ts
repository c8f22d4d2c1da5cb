import { mkdirSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { replaceFile } from "../process/note.ts";
import { entriesOf } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { createGitDirectory, followRepository } from "./directory.ts";
import { withTrustedFilters } from "./filters.ts";
import type { GitPlace } from "./git.ts";
import { git } from "./git.ts";
import { inStore, objectsOf, openStore } from "./objects.ts";
import { headCommit } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { addSubmodule, linksIn } from "./submodules.ts";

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

/** Checks out a tree, with a detached HEAD at the base. Both folders must be free. */
export async function createWorktree(worktree: Worktree, tree = worktree.base): Promise<void> {
  const { path, gitDir, index, repository } = worktree;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  mkdirSync(path, { recursive: true });
  createGitDirectory(worktree);
  openStore(worktree.objects, [objectsOf(repository)]);
  const [trusted, links] = await Promise.all([
    withTrustedFilters(worktree),
    linksIn(inStore(worktree), tree),
    followRepository(worktree),
  ]);
  linkGitDirectory(worktree);
  const settings = repository.sparse ? ["core.sparseCheckout=true"] : [];
  await git({ ...trusted, index: indexOf(worktree) }, ["read-tree", "--reset", "-u", tree], { settings });
  // Belay's own index marks no file as left out.
  if (repository.sparse) await git(worktree, ["read-tree", tree]);
  // Git compares an index's own timestamp with those of its entries, so the copy must keep it.
  else await cp(join(gitDir, "index"), index, { preserveTimestamps: true });
  for (const { name, commit } of links) await addSubmodule(worktree, name, commit);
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
  for (const { name } of entriesOf(dirname(gitDir)))
    if (name.startsWith(basename(gitDir))) removeFolder(join(dirname(gitDir), name));
}
