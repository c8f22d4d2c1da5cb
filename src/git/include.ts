import { constants, existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { gitRecords, joinRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/** Copies in the ignored files of the main checkout that its `.worktreeinclude` matches. */
export async function copyIncludedFiles(worktree: Worktree): Promise<void> {
  const main = worktree.repository;
  const patterns = join(main.path, ".worktreeinclude");
  if (!existsSync(patterns)) return;
  const matching = await gitRecords(main, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${patterns}`]);
  // The worktree's own rules decide, so that a copied secret can never become part of a snapshot.
  const input = joinRecords(matching.map((path) => `./${path}`));
  for (const path of await gitRecords(worktree, ["check-ignore", "-z", "--stdin"], { input, accept: [1] })) {
    await cp(join(main.path, path), join(worktree.path, path), {
      recursive: true,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
    });
  }
}
