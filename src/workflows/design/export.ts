import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { zipSync } from "fflate";
import { plainFiles, readFiles } from "../../git/tree-files.ts";
import { BelayError } from "../../model/error.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { getRevision } from "./revisions.ts";

/** Exactly the files that the canvas serves. */
async function filesOf(
  store: Store,
  { id, repository }: TaskRecord,
  revision: number | undefined,
): Promise<[string, Buffer][]> {
  const files = await plainFiles(repository, getRevision(store, id, revision).tree);
  return (await readFiles(repository, files)).map((content, position) => [files[position]?.path ?? "", content]);
}

export async function exportToFolder(
  store: Store,
  design: TaskRecord,
  folder: string,
  revision?: number,
): Promise<void> {
  const files = await filesOf(store, design, revision);
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0))
    throw new BelayError(
      "folder-not-empty",
      `${folder} is a file, or has files in it.`,
      "name a new or an empty folder.",
    );
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export async function exportToZip(store: Store, design: TaskRecord, revision: number): Promise<Buffer> {
  return Buffer.from(zipSync(Object.fromEntries(await filesOf(store, design, revision))));
}
