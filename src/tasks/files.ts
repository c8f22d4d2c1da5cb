import { splitPatch } from "../evidence/file-patches.ts";
import { git, gitLine } from "../git/git.ts";
import type { ChangedFile } from "../model/diff.ts";
import { digest } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import { viewedVersions } from "../store/comments.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { redactorOf } from "./history.ts";
import { viewPatch } from "./view.ts";

const MIB = 1024 * 1024;
const SHOWN = { file: MIB, total: 16 * MIB };

/** The task's diff, file by file. */
export async function viewFiles(store: Store, task: TaskRecord): Promise<{ files: ChangedFile[]; redacted: boolean }> {
  const { patch, redacted } = await viewPatch(store, task);
  const viewed = viewedVersions(store, task.id);
  let room = SHOWN.total;
  const files = splitPatch(new TextDecoder().decode(patch)).map(({ path, from, status, text, added, removed }) => {
    // The text has the ids of both sides, so this also covers a binary file and a masked line.
    const version = digest({ text });
    const fits = text.length <= Math.min(SHOWN.file, room);
    if (fits) room -= text.length;
    const lines = { added: added.length, removed: removed.length };
    return { path, from, status, lines, patch: fits ? text : null, version, viewed: viewed.get(path) === version };
  });
  return { files, redacted };
}

/** One side of a changed file in full, by the id that its patch gives. */
export async function viewBlob(store: Store, { id, repository }: TaskRecord, blob: string): Promise<string> {
  if (Number(await gitLine(repository, ["cat-file", "-s", blob])) > SHOWN.file)
    throw new BelayError("file-too-large", "The file is larger than 1 MiB.", "open it in the worktree.");
  return redactorOf(store, id).text(await git(repository, ["cat-file", "blob", blob]));
}
