import { constants, existsSync } from "node:fs";
import { cp, lstat } from "node:fs/promises";
import { join } from "node:path";
import { type GitPlace, gitRecords, joinRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/** Copies in the ignored files of the main checkout that its `.worktreeinclude` matches. */
export async function copyIncludedFiles(worktree: Worktree): Promise<void> {
  const patterns = join(worktree.repository.path, ".worktreeinclude");
  if (existsSync(patterns)) await copyIgnored(worktree.repository, worktree, [`--exclude-from=${patterns}`]);
}

/** Copies all that one worktree ignores into another. */
export function copyIgnoredFiles(from: Worktree, to: Worktree): Promise<void> {
  return copyIgnored(from, to, ["--exclude-standard", "--directory"]);
}

async function copyIgnored(from: GitPlace, to: Worktree, selection: string[]): Promise<void> {
  const matching = await gitRecords(from, ["ls-files", "-z", "--others", "--ignored", ...selection]);
  // The worktree's own rules decide, so that a copied secret can never become part of a snapshot.
  const input = joinRecords(matching.map((path) => `./${path}`));
  for (const path of await gitRecords(to, ["check-ignore", "-z", "--stdin"], { input, accept: [1] })) {
    await cp(join(from.path, path), join(to.path, path), {
      recursive: true,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
      filter: (source) => lstat(source).then((stats) => !stats.isSocket() && !stats.isFIFO()),
    });
  }
}
