// What a worktree has that Git does not hold: ignored files, and the history of repositories inside it.

import { existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { asText } from "../git/entries.ts";
import { lfsFolder } from "../git/git.ts";
import { filesOf } from "../git/ignored.ts";
import { lentFiles } from "../git/lent.ts";
import { readWorktree } from "../git/snapshot.ts";
import { linkedIn } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import { AgentLayer } from "../layers/agent-layer.ts";
import { isDependency } from "../layers/dependencies.ts";
import { unchangedCopies } from "../layers/included.ts";
import { copyPath, searchWith } from "../process/copy.ts";
import { entriesOf, foldersAbove, isFolder, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { worktreeFor } from "../runs/workspace.ts";
import { layersPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";

/** What tools make again by themselves. */
const CACHE =
  /(^|\/)(__pycache__|\.(\w+_cache|cache|vite(st|-temp)?|DS_Store|coverage|nyc_output|next|nuxt|turbo|gradle|tox|parcel-cache|svelte-kit|eslintcache))$|\.(pyc|tsbuildinfo)$/;
const OPEN_UP = ["!", "-type", "l", "-user", `${process.getuid?.()}`, "("];
const CLOSED = [
  "-type",
  "d",
  "!",
  "-perm",
  "-700",
  "-o",
  "!",
  "-perm",
  "-400",
  ")",
  "-exec",
  "chmod",
  "u+rwX",
  "{}",
  ";",
];

/** Git passes over a folder that its owner cannot read. */
export async function openUp(folder: string): Promise<void> {
  await searchWith("find", [folder, ...OPEN_UP, ...CLOSED]);
}

/**
 * Deletes what is saved as `tree`, or can be made again, and moves the rest to a folder beside the worktree, which it
 * returns. Without a tree nothing could be saved, so all of it moves there, with the task's Git directory.
 */
export async function clearAway(store: Store, task: TaskRecord, tree: string | undefined): Promise<string | null> {
  const worktree = task.worktree ?? worktreeFor(store, task);
  const { path, gitDir, objects } = worktree;
  const kept = `${path}-kept`;
  if (!tree && task.worktree && objects && existsSync(gitDir)) {
    const own = join(path, ".git");
    removeFolder(own);
    await copyPath(gitDir, own);
    rmSync(join(own, "objects"));
    await copyPath(objects, join(own, "objects"));
    for (const { name } of entriesOf(dirname(gitDir)).filter(
      (entry) => entry.name.startsWith(`${basename(gitDir)}.`) || entry.name.startsWith(`${basename(gitDir)}-`),
    ))
      await copyPath(join(dirname(gitDir), name), join(own, "belay", name));
    if (isFolder(lfsFolder(objects))) await copyPath(lfsFolder(objects), join(own, "lfs"));
  }
  if (tree && existsSync(path)) await deleteSaved(store, task, worktree, tree);
  const isLeft = entriesOf(path).length > 0;
  if (isLeft) renameSync(path, kept);
  else removeFolder(path);
  return isLeft ? kept : null;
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
  const given = new Set([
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
      const isCache =
        !tracked.has(path) && (CACHE.test(path) || isDependency(root, path) || isTagged(join(root, path)));
      const isRepository = entry.isDirectory() && isFolder(join(root, path, ".git"));
      if (
        entry.isDirectory()
          ? !tracked.has(path) && (isCache || given.has(path))
          : saved.has(path) || given.has(path) || isCache
      )
        sorted.spare.push(path);
      else if (entry.isDirectory() && !isRepository && entry.name !== ".git") sorted.folders.push(path);
      else if (entry.isFIFO() || entry.isSocket()) sorted.spare.push(path);
      else sorted.left.push(path);
    }
  }
  return sorted;
}

/** Cargo, pytest and others mark their caches so. */
function isTagged(folder: string): boolean {
  return ownStats(join(folder, "CACHEDIR.TAG")) !== undefined;
}
