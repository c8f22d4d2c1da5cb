import { join } from "node:path";
import type { Change } from "../model/task.ts";
import { type GitPlace, git, gitOutput, gitRecords } from "./git.ts";

// Plumbing, because `git diff` obeys the user's settings for prefixes, colour and external tools.
const DIFF = ["diff-tree", "-r", "--ignore-submodules=none", "--no-ext-diff", "--no-textconv"];
const RENAMES = ["--find-renames", "-l1000"];
/** A larger file counts as binary, because comparing its lines takes ten times its size in memory. */
const MAX_COMPARED_BYTES = 16 * 1024 * 1024;
const STATUS: Record<string, Change["status"]> = { A: "added", D: "deleted", R: "renamed" };

export interface TreeDiff {
  changes: Change[];
  lines: { added: number; removed: number };
}

export async function compareTrees(place: GitPlace, from: string, to: string): Promise<TreeDiff> {
  const records = await gitRecords(
    withoutAttributes(place),
    [...DIFF, ...RENAMES, "-z", "--raw", "--numstat", from, to],
    {
      settings: [`core.bigFileThreshold=${MAX_COMPARED_BYTES}`],
    },
  );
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

/** A unified diff, file by file. Each is bytes, because files need not be UTF-8. */
export async function* patches(
  place: GitPlace,
  from: string,
  to: string,
  { context = 3, maxBytes = MAX_COMPARED_BYTES, flags = [] as string[], paths = [] as string[] } = {},
): AsyncGenerator<Buffer> {
  const args = [
    ...DIFF,
    ...RENAMES,
    "--patch",
    `--unified=${context}`,
    ...flags,
    from,
    to,
    "--",
    ...paths.map((path) => `:(literal)${path}`),
  ];
  const header = "\ndiff --git ";
  let parts: Buffer[] = [];
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of gitOutput(withoutAttributes(place), args, {
    settings: [`core.bigFileThreshold=${maxBytes}`],
  })) {
    rest = Buffer.concat([rest, chunk]);
    // A line of content starts with a sign or a space, so none can pass for a header.
    for (let at = rest.indexOf(header); at >= 0; at = rest.indexOf(header)) {
      yield Buffer.concat([...parts, rest.subarray(0, at + 1)]);
      parts = [];
      rest = rest.subarray(at + 1);
    }
    parts.push(rest.subarray(0, -header.length));
    rest = rest.subarray(-header.length);
  }
  if (rest.length > 0) yield Buffer.concat([...parts, rest]);
}

/** With no checkout and no index in sight, no `.gitattributes` can pass a file off as binary. */
function withoutAttributes(place: GitPlace): GitPlace {
  const { gitDir } = place;
  return gitDir
    ? { ...place, path: gitDir, index: undefined, env: { GIT_INDEX_FILE: join(gitDir, "no-index") } }
    : place;
}

/** The earlier path of a file that was renamed, or none. */
export async function renamedFrom(place: GitPlace, from: string, to: string, path: string): Promise<string[]> {
  const records = await gitRecords(place, [...DIFF, ...RENAMES, "-z", "--name-status", "--diff-filter=R", from, to]);
  return records.filter((_, at) => at % 3 === 1 && records[at + 1] === path);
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
  const exact = new Set(others);
  const holding = new Set(others.flatMap(lineage));
  return paths.filter((path) => holding.has(path) || lineage(path).some((part) => exact.has(part)));
}
