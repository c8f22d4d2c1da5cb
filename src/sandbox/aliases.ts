// Absolute paths into the user's checkout, as an editable install or a link has them, lead to the task's files.
import { lutimesSync } from "node:fs";
import { join } from "node:path";
import { contains, entriesOf, ownStats } from "../process/paths.ts";
import type { Link, Mount } from "./layout.ts";

/**
 * Links that make `alias` look like the worktree. It is not one link, because Git's directory and whatever else is
 * shown of the checkout are mounted inside it. `layers` hold more of the worktree's entries.
 */
export function linksInto(worktree: string, alias: string, layers: string[], mounts: Mount[]): Link[] {
  const inside = mounts.filter(({ path }) => path.startsWith(`${alias}/`));
  const names = new Set([worktree, ...layers].flatMap(namesIn));
  return [...names].flatMap((name) => {
    const path = join(alias, name);
    const target = join(worktree, name);
    if (inside.some((mount) => mount.path === path)) return [];
    if (!inside.some((mount) => contains(path, mount.path))) return { path, target };
    const deeper = layers.map((layer) => join(layer, name));
    return linksInto(target, path, deeper, inside);
  });
}

/** Puts the folder's access time back, by which Belay tells what setup has listed. */
function namesIn(folder: string): string[] {
  const before = ownStats(folder);
  const names = before?.isDirectory() ? entriesOf(folder).map(({ name }) => name) : [];
  if (before?.atimeMs === 0) lutimesSync(folder, 0, before.mtime);
  return names;
}
