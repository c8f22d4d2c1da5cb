// Tells, without starting Git, that a small worktree is as it was when something was worked out from it.

import { join } from "node:path";
import { digest } from "../model/digest.ts";
import { readNote, writeNote } from "../process/note.ts";
import { entriesOf, foldersAbove, ownStats, targetStats } from "../process/paths.ts";
import { excludeFiles } from "./excludes.ts";
import { gitRecords } from "./git.ts";
import { headRef } from "./refs.ts";
import { withSubmodules } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";
import { indexOf } from "./worktree.ts";

interface Remembered<T> {
  stamp: string;
  /** The ignored folders, which the stamp leaves out, and the user's files that Git's answer depends on. */
  skipped: string[];
  settings: string[];
  value: T;
}

/** In a larger worktree, Git is quicker. */
const MAX_ENTRIES = 5000;
/** A file's times move in ticks, so an edit within one of the stamp would not show. */
const TICK_MS = 50;

/** `compute` is called unless its answer for this `key` is known, and no file or ref of the worktree has changed since. */
export async function remembered<T>(
  worktree: Worktree,
  name: string,
  key: string,
  compute: () => Promise<T>,
): Promise<T> {
  const file = `${worktree.index}-${name}.json`;
  const known = readNote<Remembered<T>>(file);
  if (known && known.stamp === stampOf(worktree, key, known)) return known.value;
  const scope = await scopeOf(worktree);
  const stamp = stampOf(worktree, key, scope);
  const value = await compute();
  if (stamp) writeNote(file, { ...scope, stamp, value });
  return value;
}

async function scopeOf(worktree: Worktree): Promise<Pick<Remembered<unknown>, "skipped" | "settings">> {
  const place = { ...worktree, index: indexOf(worktree) };
  const [ignored, tracked, excludes] = await Promise.all([
    gitRecords(place, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    gitRecords(place, ["ls-files", "-z", "--cached"]),
    excludeFiles(worktree.repository),
  ]);
  const holding = new Set([...ignored.map((path) => path.replace(/\/$/, "")), ...tracked].flatMap(foldersAbove));
  const skipped = ignored
    .flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []))
    .filter((path) => !holding.has(path));
  const { path, gitDir } = worktree.repository;
  return {
    skipped,
    settings: [...excludes, join(gitDir, "config"), join(gitDir, "info/attributes"), join(path, ".gitattributes")],
  };
}

function stampOf(
  worktree: Worktree,
  key: string,
  { skipped, settings }: Pick<Remembered<unknown>, "skipped" | "settings">,
): string | undefined {
  const own = withSubmodules(worktree).flatMap(({ gitDir }) =>
    ["HEAD", "index", "MERGE_HEAD", headRef(gitDir) ?? "HEAD"].map((name) => join(gitDir, name)),
  );
  const left = new Set(skipped.map((path) => join(worktree.path, path)));
  const paths = [worktree.path];
  const marks = [key];
  const recently = Date.now() - TICK_MS;
  for (const path of paths) {
    const stats = ownStats(path);
    if (!stats || stats.ctimeMs > recently || paths.length > MAX_ENTRIES) return undefined;
    marks.push(`${path} ${stats.ino} ${stats.ctimeMs}`);
    if (stats.isDirectory())
      paths.push(
        ...entriesOf(path)
          .map(({ name }) => join(path, name))
          .filter((inner) => !left.has(inner)),
      );
  }
  for (const path of [...own, ...settings]) marks.push(`${targetStats(path)?.ino} ${targetStats(path)?.ctimeMs}`);
  return digest({ marks });
}
