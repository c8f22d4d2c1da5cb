// Trees and indexes, entry by entry. Paths are Latin-1 here, which carries any bytes.
import { rm } from "node:fs/promises";

import { newId } from "../model/id.ts";
import type { GitPlace } from "./git.ts";
import { BYTES, git, gitLine, joinRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

export interface TreeEntry {
  path: string;
  /** Git's letter: added, deleted, modified, type changed or unmerged. */
  status: string;
  /** Each is a mode and an object's id, all zeros where there is no entry. */
  before: string;
  after: string;
}

const RAW = ["-z", "--no-renames", "--ignore-submodules=none"];

export async function entriesBetween(place: GitPlace, from: string, to: string): Promise<TreeEntry[]> {
  return from === to ? [] : parseEntries(await git(place, ["diff-tree", "-r", ...RAW, from, to], BYTES));
}

/** How the place's index differs from a commit. */
export async function stagedEntries(place: GitPlace, commit: string): Promise<TreeEntry[]> {
  return parseEntries(
    await git(place, ["diff-index", "--cached", "--ita-visible-in-index", ...RAW, commit, "--"], BYTES),
  );
}

function parseEntries(output: string): TreeEntry[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w)\0([^\0]*)\0/g)].map(
    ([, oldMode, mode, oldId, id, status = "", path = ""]) => ({
      path,
      status,
      before: `${oldMode} ${oldId}`,
      after: `${mode} ${id}`,
    }),
  );
}

export function reversed(entry: TreeEntry): TreeEntry {
  return { ...entry, before: entry.after, after: entry.before };
}

/** The commit, if that side of an entry is a submodule. */
export function linkOf(side: string): string | undefined {
  return side.startsWith("160000 ") ? side.slice("160000 ".length) : undefined;
}

export function asBytes(path: string): string {
  return Buffer.from(path).toString("latin1");
}

export function asText(path: string): string {
  return Buffer.from(path, "latin1").toString();
}

export async function stageLines(place: GitPlace, lines: string[]): Promise<void> {
  const input = joinRecords(lines);
  if (input) await git(place, ["update-index", "--replace", "-z", "--index-info"], { ...BYTES, input });
}

export function stageEntries(place: GitPlace, entries: Pick<TreeEntry, "path" | "after">[]): Promise<void> {
  return stageLines(place, entries.map(lineOf));
}

/** The tree with each of these entries as it is `after`. */
export async function withEntries(worktree: Worktree, tree: string, entries: TreeEntry[]): Promise<string> {
  return entries.length === 0 ? tree : withLines(worktree, tree, entries.map(lineOf));
}

export async function withLines(worktree: Worktree, tree: string, lines: string[]): Promise<string> {
  const scratch = { ...worktree, index: `${worktree.index}-${newId(8)}` };
  try {
    await git(scratch, ["read-tree", tree]);
    await stageLines(scratch, lines);
    return await gitLine(scratch, ["write-tree"]);
  } finally {
    await rm(scratch.index, { force: true });
  }
}

/** The entry as it is `after`, for `git update-index --index-info`. */
export function lineOf({ path, after }: Pick<TreeEntry, "path" | "after">): string {
  return `${after} 0\t${path}`;
}
