import { readSmallBlob } from "../git/blobs.ts";
import type { FilePatch } from "../git/file-patches.ts";
import { splitPatch } from "../git/file-patches.ts";
import type { ChangedFile } from "../model/diff.ts";
import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import { viewedVersions } from "../store/comments.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { redactorOf } from "./history.ts";
import { viewPatch, withWork } from "./view.ts";

const MIB = 1024 * 1024;
const KINDS: Record<string, string> = {
  100644: "a plain file",
  100755: "executable",
  120000: "a link",
  160000: "a submodule",
};
const SHOWN = { file: MIB, total: 16 * MIB };

/** The task's diff, file by file. */
export async function viewFiles(store: Store, task: TaskRecord): Promise<{ files: ChangedFile[]; redacted: boolean }> {
  const { patch, redacted } = await viewPatch(store, task);
  const viewed = viewedVersions(store, task.id);
  let room = SHOWN.total;
  const files = joinTypeChanges(splitPatch(new TextDecoder().decode(patch))).map((file) => {
    const { path, from, status, text, added, removed } = file;
    // The text has the ids of both sides, so this also covers a binary file and a masked line.
    const version = digest({ text });
    const fits = text.length <= Math.min(SHOWN.file, room);
    if (fits) room -= text.length;
    return {
      path,
      from,
      status,
      version,
      lines: { added: added.length, removed: removed.length },
      patch: fits ? text : null,
      remarks: remarksOn(file),
      viewed: viewed.get(path) === version,
    };
  });
  return { files, redacted };
}

/** Git reports a file that became a link, or the reverse, as deleted and then added. */
function joinTypeChanges(files: FilePatch[]): FilePatch[] {
  return files.flatMap((file, position) => {
    if (files[position + 1]?.path === file.path) return [];
    const before = files[position - 1];
    if (before?.path !== file.path) return file;
    const { removed } = before;
    const { added } = file;
    const [old, now] = [before, file].map(({ text }) => /file mode (\d+)/.exec(text)?.[1]);
    const lines = [
      ...[
        ...file.text.split("\n", 1),
        `old mode ${old}`,
        `new mode ${now}`,
        `index ${digest({ before, file }).slice(-12)}`,
      ],
      ...["--- a/f", "+++ b/f", `@@ -1,${removed.length} +1,${added.length} @@`],
      ...[...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)],
    ];
    return { ...file, status: "modified", removed, text: `${lines.join("\n")}\n` };
  });
}

function remarksOn({ text, added, removed }: FilePatch): string[] {
  const kind = (field: string): string | undefined =>
    KINDS[new RegExp(`\\n${field} mode (\\d+)`).exec(text)?.[1] ?? ""];
  const old = kind("old");
  const now = kind("new(?: file)?");
  const hasReturns = (lines: string[]): boolean => lines.some((line) => line.endsWith("\r"));
  return [
    old ? `Was ${old}, and is ${now}` : now && now !== KINDS[100644] && `Is ${now}`,
    text.includes("\nBinary files ") && "Binary",
    added.length > 0 && removed.length > 0 && hasReturns(added) !== hasReturns(removed) && "Line endings changed",
  ].filter((remark) => typeof remark === "string");
}

/** One side of a changed file in full, by the id that its patch gives. */
export async function viewBlob(store: Store, task: TaskRecord, blob: string): Promise<string> {
  const text = await withWork(task, (place) => readSmallBlob(place, blob, SHOWN.file));
  if (text === undefined)
    throw new BelayError("file-too-large", "The file is larger than 1 MiB.", "open it in the worktree.");
  return redactorOf(store, task.id).lines(text);
}
