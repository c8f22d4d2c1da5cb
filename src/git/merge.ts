import { asText } from "./entries.ts";
import { BYTES, commitTree, gitRecords } from "./git.ts";
import type { InStore } from "./objects.ts";

export interface Merged {
  /** With markers in the files that conflict. */
  tree: string;
  conflicts: string[];
  /** The index entries of those, as Git reports them. */
  stages: string[];
}

/** A tree, and the commit from which it was made. */
export interface Work {
  baseCommit: string;
  tree: string;
}

/**
 * Applies the work to another commit or tree, in the object store alone. Nothing else comes with it, even if that
 * lacks the work's base. In a conflict, the work is the upper side. The user's checkout has the say on attributes.
 */
export async function applyWork(place: InStore, { baseCommit, tree }: Work, onto: string): Promise<Merged> {
  const sides = await Promise.all(
    [tree, `${onto}^{tree}`].map((side) => commitTree(place, side, baseCommit, "Trial merge")),
  );
  const args = ["merge-tree", "--write-tree", "-z", "--no-messages"];
  const [merged = "", ...stages] = await gitRecords(place, [...args, ...sides], { ...BYTES, accept: [1] });
  // Git moves a file aside, under the name of its side, where the other has a folder.
  const moved = new RegExp(`~(${sides.join("|")})$`);
  const paths = stages.map((line) => asText(line.slice(line.indexOf("\t") + 1)).replace(moved, ""));
  return { tree: merged, conflicts: [...new Set(paths)], stages };
}
