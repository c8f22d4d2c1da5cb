import { readSmallBlob } from "../git/blobs.ts";
import type { FilePatch } from "../git/file-patches.ts";
import { splitPatch } from "../git/file-patches.ts";
import { BYTES } from "../git/git.ts";
import type { ChangedFile, Comment, DiffChoice } from "../model/diff.ts";
import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import { commentsOn, viewedVersions } from "../store/comments.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { redactorOfWork } from "./history.ts";
import { withWork } from "./observe.ts";
import { viewPatch } from "./patch.ts";

const MIB = 1024 * 1024;
const KINDS: Record<string, string> = {
  100644: "a plain file",
  100755: "executable",
  120000: "a link",
  160000: "a submodule",
};
/** Not SVG, which is text and may hold a script. */
const IMAGE = /\.(png|jpe?g|gif|webp|avif|ico|bmp)$/i;
const SHOWN = { file: MIB, total: 16 * MIB, image: 10 * MIB };

/** The task's diff, file by file. */
export async function viewFiles(
  store: Store,
  task: TaskRecord,
  choice: DiffChoice,
): Promise<{ files: ChangedFile[]; redacted: boolean }> {
  const { patch, redacted } = await viewPatch(store, task, choice);
  const changed = joinTypeChanges(splitPatch(new TextDecoder().decode(patch)));
  const unfolded = await unfoldCommented(store, task, choice, changed);
  const viewed = viewedVersions(store, task.id);
  let room = SHOWN.total;
  const files = changed.map((file) => {
    const { path, from, status, added, removed } = file;
    const text = unfolded.get(path) ?? file.text;
    // The text has the ids of both sides, so this also covers a binary file and a masked line.
    const version = digest({ text: file.text });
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
      images: imagesOf(file),
      viewed: viewed.get(path) === version,
    };
  });
  return { files, redacted };
}

/** The whole patch of each file that has a comment on a line outside its hunks, so that the comment has its place. */
async function unfoldCommented(
  store: Store,
  task: TaskRecord,
  choice: DiffChoice,
  files: FilePatch[],
): Promise<Map<string, string>> {
  const comments = commentsOn(store, task.id);
  const folded = files.filter((file) =>
    comments.some((comment) => comment.path === file.path && !isInHunk(file, comment)),
  );
  if (folded.length === 0) return new Map();
  const { patch } = await viewPatch(
    store,
    task,
    choice,
    folded.flatMap(({ path, from }) => [path, from]),
  );
  const whole = splitPatch(new TextDecoder().decode(patch)).filter(({ text }) => text.length <= SHOWN.file);
  return new Map(whole.map(({ path, text }) => [path, text]));
}

function isInHunk({ text }: FilePatch, { side, line, endLine }: Comment): boolean {
  const header = side === "old" ? /^@@ -(\d+)(?:,(\d+))?/gm : /^@@ \S+ \+(\d+)(?:,(\d+))?/gm;
  return [...text.matchAll(header)].some(
    ([, start, length = 1]) => line >= Number(start) && (endLine ?? line) < Number(start) + Number(length),
  );
}

function imagesOf({ path, text }: FilePatch): ChangedFile["images"] {
  const [, before, after] = /\nindex (\w+)\.\.(\w+)/.exec(text) ?? [];
  if (!before || !after || !IMAGE.test(path) || !text.includes("\nBinary files ")) return null;
  const side = (id: string): string | null => (/^0+$/.test(id) ? null : id);
  return [side(before), side(after)];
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
  return (await redactorOfWork(store, task)).lines(text);
}

/** One side of a changed image, in Base64. */
export async function viewImage(store: Store, task: TaskRecord, blob: string): Promise<string> {
  const bytes = await withWork(task, (place) => readSmallBlob(place, blob, SHOWN.image, BYTES));
  if (bytes === undefined)
    throw new BelayError("file-too-large", "The image is larger than 10 MiB.", "open it in the worktree.");
  if ((await redactorOfWork(store, task)).finds(bytes))
    throw new BelayError(
      "secret-in-command",
      "The file holds a secret, which cannot be masked in an image.",
      "open it in the worktree.",
    );
  return Buffer.from(bytes, "latin1").toString("base64");
}
