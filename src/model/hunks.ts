import { structuredPatch } from "diff";
import type { FileDiff } from "./request.ts";

const DIFF_TIME_MS = 1000;

/** The hunks of a change that an agent reports or asks for, as unified text. */
export function hunksOf(diff: FileDiff): string {
  if ("patch" in diff)
    return /^@@/m.test(diff.patch)
      ? diff.patch.slice(diff.patch.search(/^@@/m))
      : diff.patch.replace(/^diff --git .*/s, "No line has changed.");
  const { path, before, after } = diff;
  const patch = structuredPatch(path, path, before ?? "", after, undefined, undefined, {
    context: 3,
    timeout: DIFF_TIME_MS,
  });
  const lines = patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines.filter((line) => !line.startsWith("\\")),
  ]) ?? ["@@ all of it is replaced by @@", ...after.split("\n").map((line) => `+${line}`)];
  return lines.join("\n");
}
