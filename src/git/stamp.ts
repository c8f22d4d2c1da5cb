// Tells, without starting Git, that a small worktree is as it was when something was worked out from it.

import { existsSync, lstatSync, readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../model/digest.ts";
import { readNote, writeNote } from "../process/note.ts";
import { foldersAbove, targetStats } from "../process/paths.ts";
import { gitRecords } from "./git.ts";
import { includedIn } from "./include.ts";
import { landmarksOf } from "./landmarks.ts";
import { lentFiles } from "./lent.ts";
import { headRef } from "./refs.ts";
import { settingsFiles } from "./settings-files.ts";
import { setupEditsOf } from "./setup-edits.ts";
import { withSubmodules } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";
import { indexOf } from "./worktree.ts";

interface Scope {
  /** The ignored folders, which the stamp leaves out. */
  skipped: string[];
  /** The files outside the worktree that the answer depends on. */
  settings: string[];
}

type Remembered<T> = (Scope & { stamp: string; value: T }) | { tooLargeUntil: number };

export interface Question<T> {
  name: string;
  /** All else that the answer depends on. */
  key: unknown;
  /** More files that it depends on. */
  watched?(): Promise<string[]>;
  compute(): Promise<T>;
}

/** In a larger worktree, Git is quicker. */
const MAX_ENTRIES = 5000;
const TOO_LARGE = Symbol("too large");
/** How long a worktree that was too large is left to Git without being counted again. */
const RECOUNT_MS = 60 * 60_000;
/** A file's times move in ticks, so an edit within one of the stamp would not show. Some file systems count in seconds. */
const TICK_MS = { fine: 50, coarse: 2000 };

/** Computes the answer, unless it is known and no file or ref of the worktree has changed since. */
export async function remembered<T>(worktree: Worktree, { name, key, watched, compute }: Question<T>): Promise<T> {
  const file = `${worktree.index}-${name}.json`;
  const known = recall<T>(file);
  // Before the scope is read, so that an ignore rule which changes meanwhile leaves no stamp.
  const now = Date.now();
  if (known && "tooLargeUntil" in known && now < known.tooLargeUntil) return compute();
  if (known && "stamp" in known && known.stamp === stampOf(worktree, key, known, now)) return known.value;
  const scope = await scopeOf(worktree, watched);
  const stamp = stampOf(worktree, key, scope, now);
  const value = await compute();
  try {
    if (stamp === TOO_LARGE) writeNote(file, { tooLargeUntil: now + RECOUNT_MS });
    else if (stamp && existsSync(worktree.index)) writeNote(file, { ...scope, stamp, value });
  } catch {
    // A full disk must not keep a task from being read.
  }
  return value;
}

function recall<T>(file: string): Remembered<T> | undefined {
  try {
    return readNote(file);
  } catch {
    // A power cut can leave it empty.
    return undefined;
  }
}

async function scopeOf(worktree: Worktree, watched: Question<unknown>["watched"]): Promise<Scope> {
  const place = { ...worktree, index: indexOf(worktree) };
  const [ignored, tracked, settings, more = []] = await Promise.all([
    gitRecords(place, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    gitRecords(place, ["ls-files", "-z", "--cached"]),
    Promise.all(withSubmodules(worktree).map(({ repository }) => settingsFiles(repository))),
    watched?.(),
  ]);
  const holding = new Set([...ignored.map((path) => path.replace(/\/$/, "")), ...tracked].flatMap(foldersAbove));
  const skipped = ignored
    .flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []))
    .filter((path) => !holding.has(path));
  return { skipped, settings: [...new Set([...settings.flat(), ...more])] };
}

/** Undefined if a file is changing, or cannot be looked at. */
function stampOf(worktree: Worktree, key: unknown, scope: Scope, now: number): string | typeof TOO_LARGE | undefined {
  const marks: string[] = [];
  let isSettled = true;
  const mark = (path: string, stats: Stats | undefined): void => {
    const changed = stats?.ctimeMs ?? 0;
    isSettled &&= now - changed > (changed % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine);
    marks.push(`${path} ${stats?.ino} ${changed}`);
  };
  const skipped = new Set(scope.skipped.map((path) => join(worktree.path, path)));
  const paths = [worktree.path];
  try {
    for (const path of paths) {
      if (paths.length > MAX_ENTRIES) return TOO_LARGE;
      // The worktree itself may have been moved, with a link left in its place.
      const stats = path === worktree.path ? statSync(path) : lstatSync(path);
      mark(path, stats);
      for (const name of stats.isDirectory() ? readdirSync(path) : [])
        if (!skipped.has(`${path}/${name}`)) paths.push(`${path}/${name}`);
    }
  } catch {
    return undefined;
  }
  const checkouts = withSubmodules(worktree);
  for (const path of [...checkouts.flatMap(gitFiles), ...scope.settings]) mark(path, targetStats(path));
  const notes = checkouts.map((one) => [
    one.base,
    landmarksOf(one),
    setupEditsOf(one),
    includedIn(one),
    lentFiles(one),
  ]);
  return isSettled ? digest({ all: JSON.stringify([key, notes, marks]) }) : undefined;
}

function gitFiles({ gitDir }: Worktree): string[] {
  const names = ["HEAD", "index", "MERGE_HEAD", "packed-refs", "config", "belay/settings", headRef(gitDir) ?? "HEAD"];
  return names.map((name) => `${gitDir}/${name}`);
}
