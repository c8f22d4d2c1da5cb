// A runtime's state is the user's own folder. Mounts protect most of it, and this looks after the rest: a link, which
// cannot be mounted over, and a name that is missing. What must be undone is noted on disk, in case the supervisor dies.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { ignore } from "../diagnostics/log.ts";
import { errorCode } from "../model/error.ts";
import type { Blocked, PathRule } from "../model/sandbox.ts";
import { readNote, writeNote } from "../process/note.ts";
import { PROTECTING } from "./layout.ts";
import { holdPlaceholders, removePlaceholders } from "./placeholders.ts";

const LINKS = "guarded-links.json";
const PLACEHOLDERS = "placeholders.json";

/** A target of null means that nothing may be there. */
type Link = [path: string, target: string | null];

/** Guards the state until the function that is returned is called. That returns what had to be undone. */
export function guardState(rules: PathRule[], scratch: string, needsPlaceholders: boolean): () => Blocked[] {
  const links = rules.flatMap(({ path, access, keepMissing }): Link[] => {
    const target = PROTECTING.includes(access) && targetOf(path);
    return target || (keepMissing && target === null) ? [[path, target]] : [];
  });
  const wanted = rules.filter(({ placeholder }) => needsPlaceholders && ["file", "folder"].includes(placeholder ?? ""));
  if (links.length === 0 && wanted.length === 0) return () => [];
  writeNote(join(scratch, LINKS), links);
  writeNote(
    join(scratch, PLACEHOLDERS),
    wanted.map(({ path }) => path),
  );
  const release = holdPlaceholders(wanted);
  const planted: Blocked[] = [];
  const watchers = links.filter(([, target]) => target === null).flatMap((link) => watchFor(link, planted));
  return () => {
    for (const watcher of watchers) watcher.close();
    release();
    return [...planted, ...restoreState(scratch)];
  };
}

/** Undoes what a sandbox has left in a runtime's state. Call it once the sandbox's processes are gone. */
export function restoreState(scratch: string): Blocked[] {
  const undone = (readNote<Link[]>(join(scratch, LINKS)) ?? []).flatMap(restore);
  const placeholders = readNote<string[]>(join(scratch, PLACEHOLDERS)) ?? [];
  despiteLock(placeholders, () => removePlaceholders(placeholders));
  for (const name of [LINKS, PLACEHOLDERS]) fs.rmSync(join(scratch, name), { force: true });
  return undone;
}

/** The user may start their agent at any moment, so what is planted under a missing name goes at once. */
function watchFor(link: Link, planted: Blocked[]): fs.FSWatcher[] {
  // The machine may have run out of watches, and an agent may change the name again meanwhile. The look at the end,
  // when no agent is left, is the one that counts.
  const attempt = <T>(step: () => T[]): T[] => {
    try {
      return step();
    } catch {
      return [];
    }
  };
  const look = (): void => void planted.push(...attempt(() => restore(link)));
  return attempt(() => [
    fs
      .watch(dirname(link[0]), { persistent: false }, look)
      .on("error", ignore("the folder is also looked at when the sandbox closes")),
  ]);
}

function restore(link: Link): Blocked[] {
  return despiteLock([link[0]], () => putBack(link));
}

/** An agent could otherwise keep what it planted, by taking the user's rights away from the folder. */
function despiteLock<T>(paths: string[], step: () => T): T {
  try {
    return step();
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
    for (const folder of new Set(paths.map(dirname))) fs.chmodSync(folder, fs.statSync(folder).mode | 0o700);
    return step();
  }
}

function putBack([path, target]: Link): Blocked[] {
  const found = targetOf(path);
  if (found === target) return [];
  if (found !== null) fs.renameSync(path, `${path}.blocked-${Date.now()}`);
  if (target !== null) fs.symlinkSync(target, path);
  const what = target === null ? `creating ${path}` : `replacing the link ${path}`;
  return [{ what, hint: "no setting allows it. That is undone, and what was put there has `.blocked` in its name." }];
}

/** Null if nothing is there, and undefined if it is no link. */
function targetOf(path: string): string | null | undefined {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return null;
  return stats.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}
