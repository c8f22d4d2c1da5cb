import { type FileDiffMetadata, processFile } from "@pierre/diffs";
import type { ChangedFile, Comment } from "../../src/model/diff.ts";
import { safe, safeLine } from "../../src/model/wording.ts";

export type Place = Pick<Comment, "path" | "side" | "line"> & { endLine?: number | null };
const QUOTED_LINES = 60;

export const SIDES = { old: "deletions", new: "additions" } as const;

const TYPES = { added: "new", deleted: "deleted", modified: "change", renamed: "rename-changed" } as const;

const parsed = new Map<string, FileDiffMetadata>();

/** One version of a file is parsed once, and so keeps the lines that were unfolded when the diff is read again. */
export function parseFile({ path, from, status, patch, version }: ChangedFile): FileDiffMetadata {
  // The names come from Belay, which has already undone Git's quoting.
  const parse = (): FileDiffMetadata => ({
    ...(processFile(safe(patch ?? "\n").replace(/^(diff --git .*)?/, "diff --git a/f b/f"), {
      isGitDiff: true,
    }) as FileDiffMetadata),
    ...(patch === null && { type: TYPES[status] }),
    name: safeLine(path),
    prevName: status === "renamed" ? safeLine(from) : undefined,
  });
  // The same change comes with more context once a comment needs that.
  const key = `${version} ${patch?.length}`;
  const metadata = parsed.get(key) ?? parse();
  parsed.set(key, metadata);
  return metadata;
}

export function forgetParsedFiles(): void {
  parsed.clear();
}

/** Undefined if the diff does not show the first line. Of a long range, only the start. */
export function textAt(file: ChangedFile, { side, line, endLine }: Omit<Place, "path">): string | undefined {
  const length = Math.min((endLine ?? line) - line + 1, QUOTED_LINES);
  const lines = Array.from({ length }, (_, offset) => lineAt(file, side, line + offset));
  return lines[0] === undefined ? undefined : lines.map((text) => text ?? "…").join("\n");
}

function lineAt(file: ChangedFile, side: Place["side"], line: number): string | undefined {
  const { hunks, isPartial, additionLines, deletionLines } = parseFile(file);
  const word = side === "new" ? "addition" : "deletion";
  const hunk = hunks.find((each) => line >= each[`${word}Start`] && line < each[`${word}Start`] + each[`${word}Count`]);
  const index = isPartial ? hunk && hunk[`${word}LineIndex`] + line - hunk[`${word}Start`] : line - 1;
  return (side === "new" ? additionLines : deletionLines)[index ?? -1]?.replace(/\n$/, "").slice(0, 200).toWellFormed();
}

/** The added and removed lines, from top to bottom. */
export function changedLines(file: ChangedFile): Place[] {
  const run = (side: Place["side"], first: number, length: number): Place[] =>
    Array.from({ length }, (_, offset) => ({ path: file.path, side, line: first + offset }));
  return parseFile(file).hunks.flatMap((hunk) =>
    hunk.hunkContent.flatMap((part) =>
      part.type === "context"
        ? []
        : [
            ...run("old", hunk.deletionStart + part.deletionLineIndex - hunk.deletionLineIndex, part.deletions),
            ...run("new", hunk.additionStart + part.additionLineIndex - hunk.additionLineIndex, part.additions),
          ],
    ),
  );
}

/** Folder by folder, as the tree shows them. */
export function inTreeOrder(files: ChangedFile[]): ChangedFile[] {
  const key = ({ path }: ChangedFile): string => path.replace(/[^/]*$/, "\x02$&").replace(/([^/]*)\//g, "\x01$1\0");
  return files.toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
}
