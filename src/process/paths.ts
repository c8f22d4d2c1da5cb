import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const MAX_TEXT_BYTES = 64 * 1024 * 1024;

/** By their spelling alone. A folder contains itself. */
export function contains(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

export function isAccessible(path: string, right: "read" | "write"): boolean {
  try {
    accessSync(path, right === "read" ? constants.R_OK : constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Whether a path is in one of the folders, or leads there. */
export function isWithin(folders: string[], path: string): boolean {
  const spellings = (one: string): string[] => [resolve(one), realPath(one) ?? resolve(one)];
  return folders.flatMap(spellings).some((root) => spellings(path).some((one) => contains(root, one)));
}

/** Of the path itself, also if it is a link. Undefined if it is missing or out of reach. */
export function ownStats(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Of what the path leads to. */
export function targetStats(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function isFolder(path: string): boolean {
  return targetStats(path)?.isDirectory() ?? false;
}

/** None for what is no folder, or may not be listed. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Outermost first, without the root or the working directory. */
export function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "." || folder === "/" ? [] : [...foldersAbove(folder), folder];
}

/** Whether the way from `root` to a path in it has only real folders. An agent may have left a link that leads out. */
export function isDirect(root: string, path: string): boolean {
  return foldersAbove(path).every((folder) => ownStats(join(root, folder))?.isDirectory() ?? true);
}

/** Undefined for anything but a plain file within the limit, since a FIFO or a device would never end. */
export function readPlainFile(file: string, maxBytes: number): Buffer | undefined {
  const stats = ownStats(file);
  return stats?.isFile() && stats.size <= maxBytes && isAccessible(file, "read") ? readFileSync(file) : undefined;
}

/** The plain files under a folder, by their paths in it. It follows no link. */
export function plainFilesIn(folder: string): string[] {
  return (ownStats(folder)?.isDirectory() ? entriesOf(folder) : []).flatMap((entry) => {
    if (entry.isFile()) return entry.name;
    return entry.isDirectory() ? plainFilesIn(join(folder, entry.name)).map((path) => join(entry.name, path)) : [];
  });
}

/** One byte more than the limit tells that there is more. A device or a pipe may never end. */
export function readAtMost(file: string, maxBytes: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const stats = fstatSync(descriptor);
    const content = Buffer.allocUnsafe(Math.min(maxBytes, stats.isFile() ? stats.size : maxBytes) + 1);
    let length = 0;
    for (let read = 1; read > 0 && length < content.length; length += read)
      read = readSync(descriptor, content, { offset: length });
    return content.subarray(0, length);
  } finally {
    closeSync(descriptor);
  }
}

/** Of a settings file, which may be a link. Empty if there is none, or if it is no plain file of a sensible size. */
export function readSmallText(file: string, encoding: "utf8" | "latin1" = "utf8"): string {
  return readPlainFile(realPath(file) ?? "", MAX_TEXT_BYTES)?.toString(encoding) ?? "";
}

/** What is at a path, and beside it under the same name with a suffix. */
export function namesakesOf(path: string): string[] {
  const folder = dirname(path);
  return entriesOf(folder).flatMap(({ name }) => (name.startsWith(basename(path)) ? join(folder, name) : []));
}
