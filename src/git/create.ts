import { mkdirSync, rmSync } from "node:fs";
import { cp } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isFolder } from "../process/paths.ts";
import { createGitDirectory, followRepository } from "./directory.ts";
import { withTrustedFilters } from "./filters.ts";
import { git } from "./git.ts";
import { inStore, objectsOf, openStore } from "./objects.ts";
import { findCommit } from "./repository.ts";
import { resetIndex } from "./state.ts";
import { committedPart, knownIn, lenderOf, linksIn, noteSubmodule, submoduleAt } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";
import { indexOf, linkGitDirectory } from "./worktree.ts";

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
  // With no number of workers, Git takes one for each core.
  const settings = ["checkout.workers=0", ...(repository.sparse ? ["core.sparseCheckout=true"] : [])];
  await git({ ...trusted, index: indexOf(worktree) }, ["read-tree", "--reset", "-u", tree], { settings });
  // Belay's own index marks no file as left out.
  if (repository.sparse) await git(worktree, ["read-tree", tree]);
  // Git compares an index's own timestamp with those of its entries, so the copy must keep it.
  else await cp(join(gitDir, "index"), index, { preserveTimestamps: true });
  for (const { name, commit } of links) await addSubmodule(worktree, name, commit);
}

/** Checks it out in its empty folder, if the commit is at hand. One that was there before keeps its refs. */
export async function addSubmodule(parent: Worktree, name: string, commit: string): Promise<void> {
  // A sparse checkout has left it out.
  if (!isFolder(join(parent.path, name))) return;
  const repository = await lenderOf(parent.repository, name);
  if (repository) openStore(parent.objects, [objectsOf(repository)]);
  if (!repository || !(await findCommit(parent, commit))) {
    if (!knownIn(parent)[name]) noteSubmodule(parent, name, null);
    return;
  }
  const submodule = submoduleAt(parent, name, { repository, base: await committedPart(parent, commit) });
  rmSync(indexOf(submodule), { force: true });
  await createWorktree(submodule, commit);
  if (submodule.base !== commit) await resetIndex(submodule, submodule.base);
  noteSubmodule(parent, name, { repository, base: submodule.base });
}
