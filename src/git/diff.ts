import { rm } from "node:fs/promises";
import { newId } from "../model/id.ts";
import type { Change } from "../model/task.ts";
import { type GitPlace, git, gitLine, gitRecords, joinRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

// Plumbing, because `git diff` obeys the user's settings for prefixes, colour and external tools.
const DIFF = ["diff-tree", "-r", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv"];
const RENAMES = ["--find-renames", "-l1000"];
const STATUS: Record<string, Change["status"]> = { A: "added", D: "deleted", R: "renamed" };

export interface TreeDiff {
  changes: Change[];
  lines: { added: number; removed: number };
}

export async function compareTrees(place: GitPlace, from: string, to: string): Promise<TreeDiff> {
  const records = await gitRecords(place, [...DIFF, ...RENAMES, "-z", "--raw", "--numstat", from, to]);
  const diff: TreeDiff = { changes: [], lines: { added: 0, removed: 0 } };
  for (let at = 0; at < records.length; at++) {
    const record = records[at] ?? "";
    if (record.startsWith(":")) {
      const letter = record.split(" ")[4]?.[0] ?? "";
      // A rename is followed by its old path and its new one.
      at += letter === "R" ? 2 : 1;
      diff.changes.push({ path: records[at] ?? "", status: STATUS[letter] ?? "modified" });
    } else {
      const [added, removed] = record.split("\t");
      diff.lines.added += Number(added) || 0;
      diff.lines.removed += Number(removed) || 0;
      if (/^[\d-]+\t[\d-]+\t$/.test(record)) at += 2;
    }
  }
  return diff;
}

/** A unified diff, as bytes, because files need not be UTF-8. */
export async function patch(place: GitPlace, from: string, to: string, context = 3): Promise<Buffer> {
  const args = [...DIFF, ...RENAMES, "--patch", `--unified=${context}`, from, to];
  return Buffer.from(await git(place, args, { encoding: "latin1" }), "latin1");
}

/** Both paths of a rename are among them. */
export function changedPaths(place: GitPlace, from: string, to: string): Promise<string[]> {
  return gitRecords(place, [...DIFF, "-z", "--name-only", from, to]);
}

/** The files that differ, and the folders that only `to` has. */
export async function differences(
  place: GitPlace,
  from: string,
  to: string,
): Promise<{ files: { path: string; added: boolean }[]; newFolders: string[] }> {
  const output = await git(place, [...DIFF, "-t", "-z", from, to]);
  const entries = [...output.matchAll(/:(\d+) (\d+) \w+ \w+ (\w)\0([^\0]*)\0/g)].map(
    ([, before, after, status, path = ""]) => ({
      path,
      added: status === "A",
      isFolder: [before, after].includes("040000"),
    }),
  );
  return {
    files: entries.flatMap(({ isFolder, ...file }) => (isFolder ? [] : file)),
    newFolders: entries.flatMap(({ path, added, isFolder }) => (isFolder && added ? path : [])),
  };
}

/** Those of `paths` that are, hold or lie in one of `others`. */
export function overlap(paths: string[], others: string[]): string[] {
  const lineage = (path: string): string[] =>
    path.split("/").map((_, depth, parts) => parts.slice(0, depth + 1).join("/"));
  const [exact, holding] = [new Set(others), new Set(others.flatMap(lineage))];
  return paths.filter((path) => holding.has(path) || lineage(path).some((part) => exact.has(part)));
}

/**
 * The worktree's base, with each path that differs between `from` and `to` as it is in `to`. With `untouchedOnly`,
 * a path that `from` had already changed is left as it is in the base, and so is any that `only` turns down.
 */
export async function replayOnBase(
  worktree: Worktree,
  from: string,
  to: string,
  { untouchedOnly = false, only }: { untouchedOnly?: boolean; only?(path: string): boolean } = {},
): Promise<string> {
  const scratch = { ...worktree.repository, index: `${worktree.index}-${newId(8)}` };
  const entriesBetween = async (a: string, b: string): Promise<RegExpExecArray[]> => [
    ...(await git(scratch, [...DIFF, "-z", a, b], { encoding: "latin1" })).matchAll(
      /:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g,
    ),
  ];
  const touched = new Set(untouchedOnly ? (await entriesBetween(worktree.base, from)).map((entry) => entry[3]) : []);
  const entries = (await entriesBetween(from, to)).filter(
    ([, , , path = ""]) => !touched.has(path) && (only?.(path) ?? true),
  );
  const input = joinRecords(entries.map(([, mode, object, path]) => `${mode} ${object}\t${path}`));
  try {
    await git(scratch, ["read-tree", worktree.base]);
    await git(scratch, ["update-index", "--replace", "-z", "--index-info"], { input, encoding: "latin1" });
    return await gitLine(scratch, ["write-tree"]);
  } finally {
    await rm(scratch.index, { force: true });
  }
}
