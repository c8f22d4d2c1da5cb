// What a worktree has that Git does not hold: ignored files, and the history of repositories inside it.

import { existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { asText } from "../git/entries.ts";
import { filledForeignSubmodules, foreignGitDirs } from "../git/foreign.ts";
import { filesOf } from "../git/ignored.ts";
import { lentFiles } from "../git/lent.ts";
import { readGitFile } from "../git/refs.ts";
import { readWorktree } from "../git/snapshot.ts";
import { linkedIn, withSubmodules } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import { linkGitDirectory } from "../git/worktree.ts";
import { AgentLayer } from "../layers/agent-layer.ts";
import { isDependency } from "../layers/dependencies.ts";
import { unchangedCopies } from "../layers/included.ts";
import { searchWith } from "../process/copy.ts";
import { entriesOf, foldersAbove, isFolder, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { worktreeFor } from "../runs/workspace.ts";
import { layersPath, privatePath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";

/** What tools make again by themselves. */
const CACHE =
  /(^|\/)(__pycache__|\.(\w+_cache|cache|vite(st|-temp)?|DS_Store|coverage|nyc_output|next|nuxt|turbo|gradle|tox|parcel-cache|svelte-kit|eslintcache))$|\.(pyc|tsbuildinfo)$/;

/**
 * Deletes what is saved as `tree`, or can be made again, and moves the rest to a folder beside the worktree, which it
 * returns. Without a tree nothing could be saved, so all of it moves. It copies nothing, so a full disk loses nothing.
 */
export async function clearAway(store: Store, task: TaskRecord, tree: string | undefined): Promise<string | null> {
  const worktree = task.worktree ?? worktreeFor(store, task);
  const { path, gitDir } = worktree;
  const kept = keptFolderOf(worktree);
  if (tree && existsSync(path)) await deleteSaved(store, task, worktree, tree);
  const needsGit = tree ? hasUnsavedGit(worktree) : existsSync(gitDir) && !existsSync(kept);
  if (needsGit && !ownStats(join(path, ".git"))) {
    mkdirSync(path, { recursive: true });
    linkGitDirectory(worktree);
  }
  const isLeft = entriesOf(path).length > 0;
  if (isLeft) renameSync(path, kept);
  else removeFolder(path);
  return isLeft ? kept : null;
}

/** Removes a task's private files, but for the Git directories and objects that a kept folder still names. */
export function removePrivateFiles(store: Store, task: TaskRecord, paths: string[]): void {
  const needsGit = existsSync(join(keptFolderOf(task.worktree ?? worktreeFor(store, task)), ".git"));
  for (const path of paths) if (!needsGit || !/^(git|store)/.test(basename(path))) removeFolder(path);
  if (entriesOf(privatePath(store, task.id)).length === 0) removeFolder(privatePath(store, task.id));
}

function keptFolderOf({ path }: Worktree): string {
  return `${path}-kept`;
}

/** Commits that Belay could not take in from the agent, or that were made in a submodule which it did not check out. */
function hasUnsavedGit(worktree: Worktree): boolean {
  const isRefused = entriesOf(dirname(worktree.gitDir)).some(({ name }) => name.includes("-refused-"));
  return isRefused || withSubmodules(worktree).flatMap(foreignGitDirs).some(hasCommitted);
}

/** Whether anyone has committed there, and not only cloned. */
function hasCommitted(gitDir: string): boolean {
  return readGitFile(gitDir, "logs/HEAD")?.includes("\tcommit") ?? false;
}

/** The paths of what would be left, for a fork to name. */
export async function findLeftovers(
  store: Store,
  task: TaskRecord,
  worktree: Worktree,
  tree: string,
): Promise<string[]> {
  return (await sortOut(store, task, worktree, tree)).left;
}

async function deleteSaved(store: Store, task: TaskRecord, worktree: Worktree, tree: string): Promise<void> {
  const { spare, folders } = await sortOut(store, task, worktree, tree);
  for (const path of spare) removeFolder(join(worktree.path, path));
  for (const folder of folders.reverse().map((path) => join(worktree.path, path)))
    if (entriesOf(folder).length === 0) removeFolder(folder);
}

async function sortOut(
  store: Store,
  { id }: TaskRecord,
  worktree: Worktree,
  tree: string,
): Promise<{ spare: string[]; left: string[]; folders: string[] }> {
  const root = worktree.path;
  const saved = new Set([".git", ...(await filesOf(worktree, tree))]);
  for (const { submodule, commit } of await linkedIn(worktree, tree)) {
    const prefix = relative(root, submodule.path);
    for (const path of [".git", ...(await filesOf(submodule, commit))]) saved.add(join(prefix, path));
  }
  const repositories = (await searchWith("find", [root, "-type", "d", "-name", ".git", "-prune", "-print0"])).split(
    "\0",
  );
  const worked = new Set(
    repositories.filter((path) => path && hasCommitted(path)).flatMap((path) => foldersAbove(relative(root, path))),
  );
  const given = new Set([
    ...filledForeignSubmodules(worktree).filter((path) => saved.has(path)),
    ...lentFiles(worktree),
    ...(await unchangedCopies(worktree)),
    ...(await new AgentLayer(layersPath(store, id), worktree).unchangedRoots()),
    ...(await readWorktree(worktree)).setupEdits.map(({ path }) => asText(path)),
  ]);
  const sorted: Awaited<ReturnType<typeof sortOut>> = { spare: [], left: [], folders: ["."] };
  const tracked = new Set([...saved].flatMap(foldersAbove));
  for (const folder of sorted.folders) {
    for (const entry of entriesOf(join(root, folder))) {
      const path = join(folder, entry.name);
      const isSpare = given.has(path) || CACHE.test(path) || isDependency(root, path) || isTagged(join(root, path));
      if (!entry.isDirectory())
        sorted[saved.has(path) || isSpare || entry.isFIFO() || entry.isSocket() ? "spare" : "left"].push(path);
      else if (isSpare && !tracked.has(path)) sorted[worked.has(path) ? "left" : "spare"].push(path);
      else sorted[entry.name === ".git" || isFolder(join(root, path, ".git")) ? "left" : "folders"].push(path);
    }
  }
  return sorted;
}

/** Cargo, pytest and others mark their caches so. */
function isTagged(folder: string): boolean {
  return ownStats(join(folder, "CACHEDIR.TAG")) !== undefined;
}
