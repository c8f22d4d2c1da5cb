// Git LFS keeps a task's files beside its objects, and finds the repository's beside those that it borrows.

import { createHash } from "node:crypto";
import { createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { newId } from "../model/id.ts";
import { shareFile } from "../process/copy.ts";
import { ownStats, plainFilesIn } from "../process/paths.ts";
import { borrowedStores } from "./alternates.ts";
import type { GitPlace } from "./git.ts";
import { git, gitLines, gitSetting, lfsFolder } from "./git.ts";
import type { Worktree } from "./worktree.ts";

const LARGE_FILE = /^[0-9a-f]{2}\/[0-9a-f]{2}\/([0-9a-f]{64})$/;

/** Where a store has the file with this hash. */
export function largeFile(objects: string, hash: string): string {
  return fileIn(lfsFolder(objects), hash);
}

function fileIn(storage: string, hash: string): string {
  return join(storage, "objects", hash.slice(0, 2), hash.slice(2, 4), hash);
}

/** The hashes of those that a store has itself. */
export function largeFilesIn(objects: string): string[] {
  const storage = lfsFolder(objects);
  const names = ownStats(storage)?.isDirectory() ? plainFilesIn(join(storage, "objects")) : [];
  return names.flatMap((name) => LARGE_FILE.exec(name)?.[1] ?? []);
}

export function shareLargeFiles(from: string, to: string): void {
  for (const hash of largeFilesIn(from)) shareFile(largeFile(from, hash), largeFile(to, hash));
}

/** Adds a file that someone else wrote, if it has the hash that they say. Returns whether it does. */
export async function admitLargeFile(objects: string, hash: string, content: Readable): Promise<boolean> {
  const file = largeFile(objects, hash);
  const partial = `${file}.${newId(8)}`;
  const real = createHash("sha256");
  mkdirSync(dirname(file), { recursive: true });
  try {
    await pipeline(
      content.on("data", (chunk) => real.update(chunk)),
      createWriteStream(partial),
    );
    const isTrue = real.digest("hex") === hash;
    if (isTrue) renameSync(partial, file);
    return isTrue;
  } finally {
    rmSync(partial, { force: true });
  }
}

export async function handOverLargeFiles({ repository, objects }: Worktree): Promise<void> {
  const hashes = largeFilesIn(objects);
  if (hashes.length === 0) return;
  const storage = resolve(repository.gitDir, (await gitSetting(repository, "lfs.storage")) ?? "lfs");
  for (const hash of hashes) shareFile(largeFile(objects, hash), fileIn(storage, hash));
}

export async function usesLargeFiles(place: GitPlace, tree: string): Promise<boolean> {
  return (await git(place, ["grep", "-l", "filter=lfs", tree, "--", "*.gitattributes"], { accept: [1] })) !== "";
}

/** The hashes that the pointers in a tree name. */
export async function largeFilesOf(place: GitPlace, tree: string): Promise<string[]> {
  if (!(await usesLargeFiles(place, tree))) return [];
  const args = ["grep", "-h", "--text", "--no-color", "-E", "^oid sha256:[0-9a-f]{64}$", tree];
  return (await gitLines(place, args, { accept: [1] })).map((line) => line.slice(-64));
}

/** In a store, or in one that it borrows from. */
export function findLargeFile(objects: string, hash: string): string | undefined {
  return [objects, ...borrowedStores(objects)].map((store) => largeFile(store, hash)).find(existsSync);
}

/** The file that a blob stands for, if the blob starts as a pointer does. */
export function pointedAt(objects: string, start: string): string | undefined {
  const hash = /^version \S+\noid sha256:([0-9a-f]{64})\n/.exec(start)?.[1];
  return hash && findLargeFile(objects, hash);
}
