// Tells whether two changes of one commit conflict without starting Git, where the answer is plain.

import { isDeepStrictEqual } from "node:util";
import { digest } from "../model/digest.ts";
import { patches } from "./diff.ts";
import { parsePatch } from "./file-patches.ts";
import { gitRecords, joinRecords } from "./git.ts";
import type { Worktree } from "./worktree.ts";

/** The lines of the old file that it replaces, from `start` up to `end`, and a digest of what it puts there. */
type Hunk = [start: number, end: number, content: string];

export interface FileChange {
  /** A rename counts under both paths, as `other`. So does all that only Git can judge. */
  kind: "added" | "deleted" | "lines" | "binary" | "other";
  /** The mode and the id that it ends with. */
  result: string;
  hunks: Hunk[];
}

export async function changesByFile(place: Worktree, from: string, to: string): Promise<Record<string, FileChange>> {
  const changes: Record<string, FileChange> = {};
  // The same algorithm as a merge uses, so that the hunks are the same.
  const flags = ["--histogram", "--no-indent-heuristic", "--full-index"];
  for await (const bytes of patches(place, from, to, { context: 0, maxBytes: 1024 * 1024, flags })) {
    const text = bytes.toString();
    const { path, from: source, status } = parsePatch(text);
    const result = /^index \w+\.\.(.*)$/m.exec(text)?.[1] ?? "";
    const isPlain =
      !/^(old mode|(new|deleted) file mode 1[26]|index .* 1[26]0000$)/m.test(text) && status !== "renamed";
    const content = /^Binary files /m.test(text) ? "binary" : "lines";
    const kind = !isPlain || path in changes ? "other" : status === "modified" ? content : status;
    const mode = /^new file mode (\d+)/m.exec(text)?.[1] ?? "";
    for (const name of [path, source])
      changes[name] = { kind, result: mode + result, hunks: kind === "lines" ? hunksIn(text) : [] };
  }
  const input = joinRecords(Object.keys(changes));
  const attributes = input
    ? await gitRecords(place.repository, ["check-attr", "-z", "--stdin", "merge"], { input })
    : [];
  for (let at = 0; at < attributes.length; at += 3) {
    const change = changes[attributes[at] ?? ""];
    if (change && attributes[at + 2] !== "unspecified") change.kind = "other";
  }
  return changes;
}

function hunksIn(patch: string): Hunk[] {
  return patch
    .split(/^(?=@@ )/m)
    .slice(1)
    .map((hunk) => {
      const [, line = "", length = "1"] = /^@@ -(\d+)(?:,(\d+))?/.exec(hunk) ?? [];
      // An insertion is numbered by the line before it.
      const start = Number(line) - (length === "0" ? 0 : 1);
      return [start, start + Number(length), digest({ lines: hunk.slice(hunk.indexOf("\n")) }).slice(-16)];
    });
}

/** Undefined where Git has to be asked. */
export function conflictOf(one: FileChange, other: FileChange): boolean | undefined {
  const kinds = [one.kind, other.kind];
  if (kinds.includes("other")) return undefined;
  if (one.result === other.result) return false;
  if (one.kind !== "lines" || other.kind !== "lines")
    return kinds.includes("binary") && !kinds.includes("deleted") ? undefined : true;
  // As in Git, two edits that touch conflict unless they are the same.
  return one.hunks.some((ours) =>
    other.hunks.some((theirs) => ours[0] <= theirs[1] && theirs[0] <= ours[1] && !isDeepStrictEqual(ours, theirs)),
  );
}
