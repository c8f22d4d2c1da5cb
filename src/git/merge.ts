import { commitTree, gitRecords } from "./git.ts";
import type { Repository } from "./repository.ts";

export interface Merged {
  /** With markers in the files that conflict. */
  tree: string;
  conflicts: string[];
}

/** A tree, and the commit from which it was made. */
export interface Work {
  baseCommit: string;
  tree: string;
}

/** Merges in the object store alone. In a conflict, `ours` is the upper side. */
export async function mergeWork(repository: Repository, ours: Work, theirs: Work): Promise<Merged> {
  const sides = await Promise.all(
    [ours, theirs].map(({ tree, baseCommit }) => commitTree(repository, tree, baseCommit, "Trial merge")),
  );
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const [tree = "", ...paths] = await gitRecords(repository, [...args, ...sides], { accept: [1] });
  // Git moves a file aside, under the name of its side, where the other has a folder.
  const moved = new RegExp(`~(${sides.join("|")})$`);
  return { tree, conflicts: [...new Set(paths.map((path) => path.replace(moved, "")))] };
}

/** Applies the work to another commit. Nothing else comes with it, even if that commit lacks the work's base. */
export function applyWork(repository: Repository, work: Work, commit: string): Promise<Merged> {
  return mergeWork(repository, work, { baseCommit: work.baseCommit, tree: `${commit}^{tree}` });
}
