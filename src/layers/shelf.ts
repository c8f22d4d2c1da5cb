// Where layers are kept. A layer is a folder: `tree` has the ignored files, and `home` and `caches` the rest of what
// setup wrote. It never changes once its note is written.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { bytesIn } from "../process/copy.ts";
import { readNote, writeNote } from "../process/note.ts";
import { entriesOf, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import type { Inputs } from "./inputs.ts";

/** An ignored file or folder, by its path in the tree. */
export interface Root {
  path: string;
  /** It is worth mounting instead of copying. */
  large: boolean;
}

export interface Layer {
  folder: string;
  /** Of all that it depends on besides the tree. */
  key: string;
  /** The tree that setup ran on, and the one that it left. */
  before: string;
  after: string;
  inputs: Inputs;
  roots: Root[];
  /** The checkout that it was made in, and its files that name that or the layer's own folder. */
  origin: string;
  mentions: string[];
  madeAt: number;
}

const NOTE = "layer.json";
const USERS = "users";

/** Newest first. */
export function layersOn(shelf: string): Layer[] {
  return entriesOf(shelf)
    .flatMap(({ name }) => readLayer(join(shelf, name)) ?? [])
    .sort((a, b) => b.madeAt - a.madeAt);
}

export function readLayer(folder: string): Layer | undefined {
  const note = ownStats(folder)?.isDirectory() ? readNote<Layer>(join(folder, NOTE)) : undefined;
  return note && { ...note, folder };
}

export function saveLayer(layer: Layer): void {
  writeNote(join(layer.folder, NOTE), layer);
}

/** Keeps the layer in a folder for as long as `user`, a task's folder of layers, exists. */
export function useLayer(folder: string, user: string): void {
  for (const path of [user, join(folder, USERS)]) mkdirSync(path, { recursive: true });
  writeFileSync(join(folder, USERS, basename(dirname(user))), user);
}

/** The folders of the layers that no task uses, finished or not. `leaving` are users that are about to go. */
export function unusedLayers(shelf: string, leaving: string[] = []): string[] {
  const isUsed = (folder: string): boolean =>
    entriesOf(join(folder, USERS))
      .map(({ name }) => readFileSync(join(folder, USERS, name), "utf8"))
      .some((user) => existsSync(user) && !leaving.includes(user));
  return entriesOf(shelf)
    .flatMap((entry) => (entry.isDirectory() ? join(shelf, entry.name) : []))
    .filter((folder) => !isUsed(folder));
}

/** Its note goes first, so that half of it is never taken for a layer. */
export function removeLayer(folder: string): void {
  if (existsSync(join(folder, NOTE))) renameSync(join(folder, NOTE), join(folder, "removed.json"));
  removeFolder(folder);
}

/** Removes the unused layers of every repository. Returns their size. */
export async function reclaimLayers(shelves: string, dryRun: boolean, leaving: string[]): Promise<number> {
  const unused = (): string[] => entriesOf(shelves).flatMap(({ name }) => unusedLayers(join(shelves, name), leaving));
  const folders = unused();
  const bytes = folders.length > 0 ? await bytesIn(folders) : 0;
  // A task may have taken one up while they were measured.
  if (!dryRun) for (const folder of unused()) removeLayer(folder);
  return bytes;
}
