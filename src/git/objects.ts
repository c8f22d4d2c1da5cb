// A task's objects are in a store of its own, which borrows the repository's. Nothing in it is ever pruned, so no
// ref has to keep what evidence names. It goes with the task.

import { copyFileSync, createReadStream, createWriteStream, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { newId } from "../model/id.ts";
import { shareFile } from "../process/copy.ts";
import { replaceFile } from "../process/note.ts";
import { isFolder, plainFilesIn } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { borrowedStores, lendersOf } from "./alternates.ts";
import type { GitPlace } from "./git.ts";
import { git, gitLines, gitOutput, revisions } from "./git.ts";
import { handOverLargeFiles, shareLargeFiles } from "./lfs.ts";
import type { Repository } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

const OBJECT_FILE = /^([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.(pack|idx))$/;

export type InStore = GitPlace & { objects: string };

/** The repository's refs and settings, with the store's objects. No ref may be written through it. */
export function inStore({ repository, objects, signal }: Pick<Worktree, "repository" | "objects" | "signal">): InStore {
  return { ...repository, objects, signal };
}

/** Makes the store if it is missing, and has it borrow from these others too. */
export function openStore(objects: string, lenders: string[]): void {
  const before = lendersOf(objects);
  const now = [...new Set([...before, ...lenders])].filter(isFolder);
  mkdirSync(join(objects, "pack"), { recursive: true });
  if (now.join() !== before.join()) replaceFile(join(objects, "info", "alternates"), revisions(now));
}

export function objectsOf({ gitDir }: Repository): string {
  return join(gitDir, "objects");
}

/** Runs `step` with a store that is removed afterwards, so that a look leaves nothing behind. */
export function looking<Place extends InStore, T>(place: Place, step: (place: Place) => Promise<T>): Promise<T> {
  return withSpareStore(place.objects, [place.objects], (objects) => step({ ...place, objects }));
}

export async function withSpareStore<T>(
  beside: string,
  lenders: string[],
  step: (objects: string) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(dirname(beside), "spare-"));
  try {
    openStore(join(folder, "objects"), lenders);
    return await step(join(folder, "objects"));
  } finally {
    removeFolder(folder);
  }
}

/** Those of the objects that can be read. */
export async function presentObjects(place: GitPlace, objects: string[]): Promise<string[]> {
  const found = new Set(
    await gitLines(place, ["cat-file", "--batch-check=%(objectname)"], { input: revisions(objects) }),
  );
  return objects.filter((object) => found.has(object));
}

/** What the tips lead to, and the `known` commits and trees do not. */
export function listObjects(place: GitPlace, tips: string[], known: string[], flags: string[] = []): Promise<string[]> {
  const args = ["rev-list", "--objects", "--no-object-names", "--missing=allow-promisor", "--stdin", ...flags];
  // Git leaves out a known commit's files only if that commit is a parent.
  return gitLines(place, args, { input: revisions(tips, [...known, ...known.map((one) => `${one}^{tree}`)]) });
}

export function writePack(place: GitPlace, objects: string[], file: string): Promise<void> {
  const args = ["pack-objects", "--stdout", "--quiet", "--window=0"];
  return pipeline(gitOutput(place, args, { input: revisions(objects) }), createWriteStream(file));
}

/** Git names each object by its content. If `checked`, it also refuses one that is malformed or leads to a missing one. */
export async function readPack(place: GitPlace, file: string, { checked = false } = {}): Promise<void> {
  await git(place, ["unpack-objects", "-q", ...(checked ? ["--strict"] : [])], { input: createReadStream(file) });
}

export async function copyObjects(
  from: InStore,
  to: GitPlace,
  objects: string[],
  { checked = false } = {},
): Promise<void> {
  if (objects.length === 0) return;
  const file = join(dirname(from.objects), `${newId(8)}.pack`);
  try {
    await writePack(from, objects, file);
    await readPack(to, file, { checked });
  } finally {
    rmSync(file, { force: true });
  }
}

/** Git writes no object that it can borrow, and the lender may prune it later. This gives the store its own copy. */
export async function keepObjects(place: InStore, tips: string[], known: string[]): Promise<void> {
  const isOwn = (object: string): boolean => existsSync(join(place.objects, object.slice(0, 2), object.slice(2)));
  const borrowed = (await listObjects(place, tips, known)).filter((object) => !isOwn(object));
  if (borrowed.length === 0) return;
  await withSpareStore(place.objects, [], async (objects) => {
    await copyObjects(place, { ...place, objects }, borrowed);
    shareObjects(objects, place.objects);
  });
}

/** Adds the objects of one store to another. Only plain files with an object's name count. */
export function shareObjects(from: string, to: string): void {
  // A pack before its index, by which Git finds it.
  for (const name of plainFilesIn(from).sort().reverse())
    if (OBJECT_FILE.test(name)) shareFile(join(from, name), join(to, name));
}

/** Gives the user's repository all that the commits need. */
export async function handOver(worktree: Worktree, commits: string[]): Promise<void> {
  const place = inStore(worktree);
  await copyObjects(place, worktree.repository, await listObjects(place, commits, [], ["--not", "--glob=refs/*"]));
  await handOverLargeFiles(worktree);
}

/** Gives another store all that this one has or borrows. */
export function cloneStore(from: string, to: string): void {
  openStore(to, borrowedStores(from));
  shareObjects(from, to);
  shareLargeFiles(from, to);
  if (existsSync(secretPlacesFile(from))) copyFileSync(secretPlacesFile(from), secretPlacesFile(to));
}

/** Says which of the store's files hold a secret, and where. */
export function secretPlacesFile(objects: string): string {
  return join(dirname(objects), "secret-places.json");
}
