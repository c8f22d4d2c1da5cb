import { constants, existsSync } from "node:fs";
import { cp, lstat, mkdir, readlink, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type GitPlace, gitRecords, joinRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/** Copies in the ignored files of the main checkout that its `.worktreeinclude` matches. */
export async function copyIncludedFiles(worktree: Worktree): Promise<void> {
  const patterns = join(worktree.repository.path, ".worktreeinclude");
  if (existsSync(patterns)) await copyIgnored(worktree.repository, worktree, [`--exclude-from=${patterns}`]);
}

/** Copies all that one worktree ignores into another. */
export function copyIgnoredFiles(from: Worktree, to: Worktree): Promise<void> {
  return copyIgnored(from, to, ["--exclude-standard", "--directory"], async (source, copy) => {
    const target = await readlink(source).catch(() => "");
    if (!target.startsWith(`${from.path}/`)) return isCopyable(source);
    // A link by full path, as some package managers make, would lead back to the original.
    await mkdir(dirname(copy), { recursive: true });
    await rm(copy, { force: true });
    await symlink(join(to.path, target.slice(from.path.length)), copy);
    return false;
  });
}

async function isCopyable(source: string): Promise<boolean> {
  const stats = await lstat(source);
  return !stats.isSocket() && !stats.isFIFO();
}

async function copyIgnored(
  from: GitPlace,
  to: Worktree,
  selection: string[],
  filter: (source: string, copy: string) => Promise<boolean> = isCopyable,
): Promise<void> {
  const matching = await gitRecords(from, ["ls-files", "-z", "--others", "--ignored", ...selection]);
  // The worktree's own rules decide, so that a copied secret can never become part of a snapshot.
  const input = joinRecords(matching.map((path) => `./${path}`));
  for (const path of await gitRecords(to, ["check-ignore", "-z", "--stdin"], { input, accept: [1] })) {
    await cp(join(from.path, path), join(to.path, path), {
      recursive: true,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
      filter,
    });
  }
}
