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
  const args = ["merge-tree", "--write-tree", "-z", "--messages"];
  const [merged = "", ...records] = await gitRecords(place, [...args, ...sides], { ...BYTES, accept: [1] });
  // Git moves a file aside, under the name of its side, where the other has a folder.
  const moved = new RegExp(`~(${sides.join("|")})$`);
  const stages = records.slice(0, records.indexOf(""));
  const staged = stages.map((line) => line.slice(line.indexOf("\t") + 1).replace(moved, ""));
  const paths = staged.length > 0 ? staged : conflictsInMessages(records.slice(stages.length + 1));
  return { tree: merged, conflicts: [...new Set(paths.map(asText))], stages };
}

/** A conflict of folders has no index entry. Each message is a count, that many paths, a kind and a text. */
function conflictsInMessages(records: string[]): string[] {
  const paths: string[] = [];
  for (let at = 0; at < records.length; at += Number(records[at]) + 3) {
    const end = at + 1 + Number(records[at]);
    if (records[end]?.startsWith("CONFLICT")) paths.push(...records.slice(at + 1, end));
  }
  return paths;
}
