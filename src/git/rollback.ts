// Git writes a checkout's files one by one, and leaves them as they are if the disk fills or a filter fails.
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { toProblem } from "../model/error.ts";
import { shareFile } from "../process/copy.ts";
import { entriesOf, foldersAbove, isDirect, isFolder, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { asText, entriesBetween } from "./entries.ts";
import type { GitPlace } from "./git.ts";
import { gitLines } from "./git.ts";
import { findCommit } from "./repository.ts";

/** Git has written nothing. What differs now, a person has just changed. */
const REFUSED =
  /^git merge failed: (error|fatal): (Your local changes|The following untracked|Unable to create '.*index\.lock': File exists)/;

/** Runs a step that moves a checkout to `commit`. If it fails, the files and the index are put back. */
export async function whollyOrNot(checkout: GitPlace, commit: string, step: () => Promise<unknown>): Promise<void> {
  const [gitDir = "", head = ""] = await gitLines(checkout, ["rev-parse", "--absolute-git-dir", "HEAD"]);
  const changed = (await entriesBetween(checkout, head, commit)).map(({ path }) => asText(path));
  const paths = changed.map((path) => join(checkout.path, path));
  const isThere = (path: string): boolean =>
    isDirect(checkout.path, relative(checkout.path, path)) && ownStats(path) !== undefined;
  const folders = [...new Set([...changed.flatMap(foldersAbove), ...changed])].map((path) => join(checkout.path, path));
  const newFolders = folders.filter((path) => !isThere(path) || !ownStats(path)?.isDirectory());
  const files = [...paths.filter(isThere), join(gitDir, "index")].filter(
    (path) => ownStats(path)?.isDirectory() === false,
  );
  // Git replaces a file and never edits one, so a second name keeps it. Putting that back needs no room on the disk.
  const spare = mkdtempSync(join(gitDir, "belay-merge-"));
  const kept = new Map(files.map((path, position) => [path, join(spare, `${position}`)]));
  try {
    for (const [path, copy] of kept) {
      if (ownStats(path)?.isSymbolicLink()) symlinkSync(readlinkSync(path), copy);
      else shareFile(path, copy);
    }
    await step().catch(async (error: unknown) => {
      if (REFUSED.test(toProblem(error).message) || (await findCommit(checkout, "HEAD")) !== head) throw error;
      for (const path of paths) if (isThere(path) && !ownStats(path)?.isDirectory()) rmSync(path);
      for (const path of newFolders.sort().reverse())
        if (isThere(path) && isFolder(path) && entriesOf(path).length === 0) rmdirSync(path);
      for (const [path, copy] of kept) putBack(copy, path);
      throw error;
    });
  } finally {
    removeFolder(spare);
  }
}

function putBack(copy: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  if (statSync(dirname(path)).dev === statSync(dirname(copy)).dev) renameSync(copy, path);
  else cpSync(copy, path, { verbatimSymlinks: true });
}
