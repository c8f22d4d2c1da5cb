// Gives a checkout what a layer holds.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesBetween, withEntries } from "../git/entries.ts";
import { listObjects, readPack, writePack } from "../git/objects.ts";
import { advanceTree } from "../git/restore.ts";
import type { Worktree } from "../git/worktree.ts";
import { copyPath } from "../process/copy.ts";
import { contains, entriesOf, isDirect, ownStats } from "../process/paths.ts";
import type { Mount } from "../sandbox/layout.ts";
import { type Moves, relocateFiles } from "./relocation.ts";
import type { Layer } from "./shelf.ts";

const COPIES_AT_ONCE = 16;
const EDITS = "edits.pack";

/** `upper` takes the place of the layer's home and caches, where those have a path of their own. */
export function movesOf({ origin, folder }: Layer, checkout: string, upper: string): Moves {
  return [
    [origin, checkout],
    [folder, upper],
  ];
}

/** Makes the changes that setup made to the tree. */
export async function applyEdits(layer: Layer, checkout: Worktree, tree: string): Promise<void> {
  await takeEdits(layer, checkout);
  const edits = await entriesBetween(checkout, layer.before, layer.after);
  await advanceTree(checkout, tree, await withEntries(checkout, tree, edits));
}

/** Keeps the objects of what setup changed with the layer, since each task has a store of its own. */
export async function keepEdits({ before, after, folder }: Layer, place: Worktree): Promise<void> {
  if (before !== after) await writePack(place, await listObjects(place, [after], [before]), join(folder, EDITS));
}

export async function takeEdits({ folder }: Layer, place: Worktree): Promise<void> {
  if (existsSync(join(folder, EDITS))) await readPack(place, join(folder, EDITS));
}

/** Copies each of the roots whose place is free. */
export async function copyRoots(layer: Layer, roots: string[], checkout: string, moves: Moves): Promise<void> {
  const copy = async (path: string): Promise<string[]> => {
    const place = ownStats(join(checkout, path));
    if (!isDirect(checkout, path) || (place && !place.isDirectory())) return [];
    const from = join(layer.folder, "tree", path);
    if (!place) return copyPath(from, join(checkout, path)).then(() => [path]);
    // The tree has files of its own there.
    const copied: string[] = [];
    for (const { name } of ownStats(from)?.isDirectory() ? entriesOf(from) : [])
      copied.push(...(await copy(join(path, name))));
    return copied;
  };
  const copied: string[] = [];
  // A monorepo has a small one for each of its packages.
  for (let at = 0; at < roots.length; at += COPIES_AT_ONCE)
    copied.push(...(await Promise.all(roots.slice(at, at + COPIES_AT_ONCE).map(copy))).flat());
  const mentions = layer.mentions.filter((file) => copied.some((path) => contains(path, file)));
  relocateFiles(checkout, checkout, mentions, moves);
}

/** For a disposable checkout. With overlays it lies over the whole layer, so that nothing is copied. */
export async function spreadUnder(
  layer: Layer,
  checkout: string,
  { upper, overlays }: { upper: string; overlays: boolean },
): Promise<Mount[]> {
  const moves = movesOf(layer, checkout, upper);
  const roots = layer.roots.map(({ path }) => path);
  if (roots.length === 0) return [];
  if (!overlays) return copyRoots(layer, roots, checkout, moves).then(() => []);
  const tree = join(layer.folder, "tree");
  // Git, which looks from outside, must ignore what is written to a folder that ignores itself.
  const needed = [...layer.mentions, ...roots.map((root) => join(root, ".gitignore"))];
  const free = needed.filter((path) => !ownStats(join(checkout, path)));
  relocateFiles(tree, checkout, free, moves);
  return [{ path: checkout, access: "write", source: checkout, overlay: { lowers: [tree], work: workOf(checkout) } }];
}

/** The kernel's folder for a checkout's overlay, which must be on the same file system. */
export function workOf(checkout: string): string {
  return `${checkout}-work`;
}
