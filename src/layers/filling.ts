// What goes into a new layer.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { gitRecords, joinRecords } from "../git/git.ts";
import { ignoredEntries } from "../git/ignored.ts";
import { includedIn } from "../git/include.ts";
import type { Worktree } from "../git/worktree.ts";
import { copyPath } from "../process/copy.ts";
import { contains, entriesOf, isDirect, isFolder, ownStats, realPath } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { isDependency, isVirtualEnvironment } from "./dependencies.ts";
import type { Layers } from "./layers.ts";
import { removeOwnCode } from "./own-code.ts";
import { findMentions, isMeant, relocateFiles } from "./relocation.ts";
import type { Layer, Root } from "./shelf.ts";

const MANY_FILES = 500;

/** Copies the user's installed dependencies into a checkout, so that they lead to its code and not to theirs. */
export async function copyDependencies(checkout: Worktree, layers: Layers, signal: AbortSignal): Promise<void> {
  const { dependencies: paths } = await layers.recipe();
  const from = checkout.repository.path;
  const free = paths.filter(
    (path) =>
      isDirect(checkout.path, path) &&
      isFolder(join(checkout.path, dirname(path))) &&
      !ownStats(join(checkout.path, path)),
  );
  if (free.length === 0) return;
  const input = joinRecords(free.map((path) => `./${path}${isFolder(join(from, path)) ? "/" : ""}`));
  const ignored = await gitRecords(checkout, ["check-ignore", "-z", "--stdin"], { input, accept: [1] });
  const wanted = free.filter(
    (path) =>
      ignored.some((name) => join(name, ".") === path) ||
      fs.existsSync(join(from, path, ".gitignore")) ||
      isVirtualEnvironment(join(from, path)),
  );
  // One that is a link is copied from where it leads.
  for (const path of wanted) await copyPath(realPath(join(from, path)) ?? "", join(checkout.path, path), signal);
  for (const copy of wanted.map((path) => join(checkout.path, path))) {
    removeOwnCode(copy, from, await layers.files());
    if (isVirtualEnvironment(copy) && !ownStats(join(copy, ".gitignore")))
      fs.writeFileSync(join(copy, ".gitignore"), "*\n");
  }
  const mentions = (await findMentions(checkout.path, wanted, [from])).filter((file) =>
    isMeant(checkout.path, file, from),
  );
  relocateFiles(checkout.path, checkout.path, mentions, [[from, checkout.path]]);
}

/** Gives a new layer the downloads of an older one, and its checkout the folders that a compiler marks as its cache. */
export async function seedFrom(seed: Layer, folder: string, checkout: Worktree, signal: AbortSignal): Promise<void> {
  const builds = seed.roots
    .filter(({ path }) => isBuildCache(join(seed.folder, "tree", path)) && isDirect(checkout.path, path))
    .map(({ path }) => ({ from: join(seed.folder, "tree", path), to: join(checkout.path, path) }));
  for (const { from, to } of [{ from: join(seed.folder, "caches"), to: join(folder, "caches") }, ...builds]) {
    // It only saves time, and another process may remove the seed meanwhile.
    if (isFolder(from) && !ownStats(to)) await copyPath(from, to, signal).catch(() => removeFolder(to));
  }
}

/** Cargo checks each part of it against the sources, so it is safe to keep when they change. */
export function isBuildCache(folder: string): boolean {
  return ["CACHEDIR.TAG", ".rustc_info.json"].every((name) => ownStats(join(folder, name)));
}

/** The checkout's ignored files and folders, but for the copies of `.worktreeinclude`. */
export async function findRoots(checkout: Worktree): Promise<string[]> {
  const included = includedIn(checkout);
  const onlyIncluded = (path: string): boolean =>
    path in included ||
    (Object.keys(included).some((file) => contains(path, file)) &&
      entriesOf(join(checkout.path, path)).every(({ name }) => onlyIncluded(join(path, name))));
  return (await ignoredEntries(checkout)).filter((path) => !onlyIncluded(path));
}

/** Takes the roots into the layer's folder. From a checkout that is `kept`, it copies them. */
export async function capture(
  checkout: Worktree,
  paths: string[],
  { folder, kept }: { folder: string; kept: boolean },
): Promise<Pick<Layer, "roots" | "origin" | "mentions">> {
  const tree = join(folder, "tree");
  fs.mkdirSync(tree, { recursive: true });
  const isOnSameDisk = fs.statSync(tree).dev === fs.statSync(checkout.path).dev;
  for (const path of paths) {
    const from = join(checkout.path, path);
    const to = join(tree, path);
    fs.mkdirSync(dirname(to), { recursive: true });
    if (kept || !isOnSameDisk) await copyPath(from, to);
    else fs.renameSync(from, to);
  }
  for (const path of Object.keys(includedIn(checkout))) if (isDirect(tree, path)) removeFolder(join(tree, path));
  const roots = paths.map((path): Root => {
    const root = join(tree, path);
    // A mount cannot be removed, as builds often remove their output, so that is copied however large it is.
    const isWorthMounting =
      isBuildCache(root) || (isDependency(tree, path) && (dirname(path) === "." || holdsMany(root)));
    return { path, large: ownStats(root)?.isDirectory() === true && isWorthMounting };
  });
  return { roots, origin: checkout.path, mentions: await findMentions(tree, paths, [checkout.path, folder]) };
}

function holdsMany(root: string): boolean {
  const folders = [root];
  let count = 0;
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) if (entry.isDirectory()) folders.push(join(folder, entry.name));
    count += entriesOf(folder).length;
    if (count >= MANY_FILES) return true;
  }
  return false;
}
