import { BelayError } from "../model/error.ts";
import type { GitPlace } from "./git.ts";
import { type BYTES, git, gitLine, gitOutput, gitRecords, revisions } from "./git.ts";

/** Reads objects in one call, piece by piece. Each piece comes with its object's id, and the last of each is null. */
export async function* readObjects(place: GitPlace, ids: string[]): AsyncGenerator<[id: string, piece: Buffer | null]> {
  const options = { input: revisions(ids), settings: ["core.bigFileThreshold=1m"] };
  let header = "";
  // With the line break that follows the content.
  let left = 0;
  for await (let chunk of ids.length > 0
    ? gitOutput(place, ["cat-file", "--batch=%(objectname) %(objectsize)"], options)
    : []) {
    while (chunk.length > 0) {
      const [id = "", size] = header.split(" ");
      if (left > 0) {
        const piece = chunk.subarray(0, left);
        chunk = chunk.subarray(piece.length);
        left -= piece.length;
        yield [id, left === 0 ? piece.subarray(0, -1) : piece];
        if (left > 0) continue;
        header = "";
        yield [id, null];
      } else if (header.endsWith("\n")) {
        if (size === "missing\n") throw new BelayError("git-failed", `Git lacks the object ${id}.`, "run `git fsck`.");
        left = Number(size) + 1;
      } else {
        const end = chunk.indexOf("\n") + 1 || chunk.length;
        header += chunk.toString("latin1", 0, end);
        chunk = chunk.subarray(end);
      }
    }
  }
}

export interface Revised {
  /** The commit that does it, where several were asked about. */
  commit?: string;
  path: string;
  blob: string;
  /** What it replaces: nothing, one file, or for a merge several. */
  earlier: string[];
}

const RAW = ["diff-tree", "-r", "-z", "--find-renames", "-l1000"];

/** The files that `to` adds or changes. */
export async function revisedBetween(place: GitPlace, from: string, to: string): Promise<Revised[]> {
  return parseRevised(await gitRecords(place, [...RAW, from, to]));
}

/** The same for each of the commits. Of a merge, only what none of its parents has. */
export async function revisedIn(place: GitPlace, commits: string[]): Promise<Revised[]> {
  return commits.length > 0
    ? parseRevised(await gitRecords(place, [...RAW, "-c", "--root", "--stdin"], { input: revisions(commits) }))
    : [];
}

function parseRevised(records: string[]): Revised[] {
  const revised: Revised[] = [];
  let commit: string | undefined;
  for (let at = 0; at < records.length; at++) {
    const [, colons = "", rest = ""] = /^(:*)(.*)/.exec(records[at] ?? "") ?? [];
    if (!colons) {
      commit = rest;
      continue;
    }
    const fields = rest.split(" ");
    const sides = colons.length + 1;
    // A rename is followed by its old path and its new one.
    at += sides === 2 && fields.at(-1)?.startsWith("R") ? 2 : 1;
    const blobs = fields.slice(sides, 2 * sides).map((id, side) => (/^1[02]/.test(fields[side] ?? "") ? id : ""));
    const blob = blobs.pop();
    if (blob) revised.push({ commit, path: records[at] ?? "", blob, earlier: blobs.filter(Boolean) });
  }
  return revised;
}

/** Undefined if it is larger. */
export async function readSmallBlob(
  place: GitPlace,
  name: string,
  maxBytes: number,
  options?: typeof BYTES,
): Promise<string | undefined> {
  return Number(await gitLine(place, ["cat-file", "-s", name])) > maxBytes
    ? undefined
    : git(place, ["cat-file", "blob", name], options);
}
