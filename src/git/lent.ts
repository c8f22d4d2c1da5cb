// Files of the user's that a worktree holds for one turn, such as instructions that they keep out of Git. While one is
// as it was lent, it is in no snapshot. Once it is changed, it is the task's like any other file.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { readNote, writeNote } from "../process/note.ts";
import { foldersAbove, isDirect } from "../process/paths.ts";
import type { Worktree } from "./worktree.ts";

export const MAX_LENT_BYTES = 5 * 1024 * 1024;

interface Loan {
  /** Digests by path in the worktree. */
  files: Record<string, string>;
  /** The folders that were made for them. */
  folders: string[];
}

/** Copies in each source whose path is free. `sources` are by path in the worktree. No agent may be at work in it. */
export function lendFiles(worktree: Worktree, sources: Map<string, string>): void {
  takeBackFiles(worktree);
  const free = [...sources].filter(([path]) => isDirect(worktree.path, path) && !statsOf(worktree, path));
  if (free.length === 0) return;
  const { files, folders } = readLoan(worktree);
  const missing = free.flatMap(([path]) => foldersAbove(path)).filter((folder) => !statsOf(worktree, folder));
  noteEverLent(
    worktree,
    free.map(([path]) => path),
  );
  // First, so that no file is ever there without being known as lent.
  writeNote(noteOf(worktree), {
    files: { ...files, ...Object.fromEntries(free.map(([path, source]) => [path, digestOf(source)])) },
    folders: [...new Set([...folders, ...missing])],
  });
  for (const [path, source] of free) {
    fs.mkdirSync(dirname(join(worktree.path, path)), { recursive: true });
    fs.copyFileSync(source, join(worktree.path, path), fs.constants.COPYFILE_EXCL);
  }
}

/** Removes the files that are still as they were lent, and returns those that were edited. No agent may be at work. */
export function takeBackFiles(worktree: Worktree): string[] {
  const { files, folders } = readLoan(worktree);
  if (Object.keys(files).length === 0) return [];
  const isThere = (path: string): boolean => isDirect(worktree.path, path) && statsOf(worktree, path) !== undefined;
  try {
    const lent = new Set(lentFiles(worktree));
    const edited = Object.keys(files).filter((path) => !lent.has(path) && isThere(path));
    // It stays while anything else is in its folder, such as what a skill has installed, which it keeps out of the task.
    const isIgnoreFile = (path: string): boolean => basename(path) === ".gitignore";
    for (const path of lent) if (!isIgnoreFile(path)) fs.rmSync(join(worktree.path, path));
    for (const folder of folders.sort((a, b) => b.length - a.length)) {
      if (!isThere(folder) || !statsOf(worktree, folder)?.isDirectory()) continue;
      const path = join(worktree.path, folder);
      if (fs.readdirSync(path).every((name) => lent.has(join(folder, name)))) fs.rmSync(path, { recursive: true });
    }
    const kept = Object.entries(files).filter(([path]) => lent.has(path) && isThere(path));
    writeNote(noteOf(worktree), {
      files: Object.fromEntries(kept),
      folders: kept.length > 0 ? folders.filter(isThere) : [],
    });
    return edited;
  } catch {
    // The agent has locked a folder. What is left stays lent, and so stays out of every snapshot.
    return [];
  }
}

export function lentFiles(worktree: Worktree): string[] {
  const isAsLent = ([path, digest]: [string, string]): boolean =>
    isDirect(worktree.path, path) &&
    statsOf(worktree, path)?.isFile() === true &&
    digestOf(join(worktree.path, path)) === digest;
  return Object.entries(readLoan(worktree).files)
    .filter(isAsLent)
    .map(([path]) => path);
}

/** The paths of all that it has been lent, which an agent may have committed meanwhile. */
export function everLent(worktree: Worktree): string[] {
  return readNote<string[]>(`${noteOf(worktree)}-ever`) ?? [];
}

export function noteEverLent(worktree: Worktree, paths: string[]): void {
  writeNote(`${noteOf(worktree)}-ever`, [...new Set([...everLent(worktree), ...paths])]);
}

function statsOf(worktree: Worktree, path: string): fs.Stats | undefined {
  return fs.lstatSync(join(worktree.path, path), { throwIfNoEntry: false });
}

/** An agent may have made its copy as large as it likes. */
function digestOf(file: string): string {
  if (fs.statSync(file).size > MAX_LENT_BYTES) return "";
  return createHash("sha256").update(fs.readFileSync(file)).digest("hex");
}

function readLoan(worktree: Worktree): Loan {
  return readNote<Loan>(noteOf(worktree)) ?? { files: {}, folders: [] };
}

/** Beside Belay's own index, where no agent can write. */
function noteOf({ index }: Worktree): string {
  return `${index}-lent.json`;
}
