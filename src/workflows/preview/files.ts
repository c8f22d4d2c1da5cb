import { constants } from "node:fs";
import { cp, lstat, mkdir, readlink, rm, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ignoredEntries } from "../../git/ignored.ts";
import type { Worktree } from "../../git/worktree.ts";
import { isDirect } from "../../process/paths.ts";

/** Copies all that one worktree ignores into another. */
export async function copyIgnoredFiles(from: Worktree, to: Worktree): Promise<void> {
  const filter = async (source: string, copy: string): Promise<boolean> => {
    // It fails for all that is no link.
    const target = await readlink(source).catch(() => "");
    if (!target.startsWith(`${from.path}/`)) {
      const stats = await lstat(source);
      return !stats.isSocket() && !stats.isFIFO();
    }
    // A link by full path, as some package managers make, would lead back to the original.
    await mkdir(dirname(copy), { recursive: true });
    await rm(copy, { force: true });
    await symlink(join(to.path, target.slice(from.path.length)), copy);
    return false;
  };
  for (const path of (await ignoredEntries(from)).filter((each) => isDirect(to.path, each))) {
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE, filter };
    await cp(join(from.path, path), join(to.path, path), options);
  }
}
