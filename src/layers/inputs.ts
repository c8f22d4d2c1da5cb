// Which of a tree's files setup depends on. They are learnt by watching it: the file system notes when a file is read.
import { lstatSync, lutimesSync, readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { isManifest } from "../environment/ecosystems.ts";
import { foldersAbove, isAccessible, isDirect, ownStats, readPlainFile } from "../process/paths.ts";

export interface Inputs {
  /** The files that it read. Null where that cannot be known, so that all count. */
  read: string[] | null;
  /** The folders that it listed. */
  listed: string[];
  /** The names of the files and folders that its command or its scripts test for, since a test reads nothing. */
  tested?: string[];
}

export const NO_INPUTS: Inputs = { read: [], listed: [] };

/** By its name, a script of a shell's, Make's, Node's or Python's, or one that package.json holds. */
const SCRIPT = /(^|\/)([^/.]+|package\.json)$|\.(sh|bash|zsh|mk|[cm]?js|py)$/;
const MAX_SCRIPT = 256 * 1024;
/** As in `[ -f PATH ]`, `$(wildcard PATH)` and `existsSync("PATH")`. */
const FILE_TEST =
  /(?:(?:\[|\btest|!) +-[defrsxL] +|\$\(wildcard +|\b(?:exists(?:Sync)?|is(?:file|dir))\()([^\s;)\]]+)/g;

/** `files` are the tree's. Call the function that is returned once the command has run. */
export function watchInputs(root: string, files: string[], command: string): () => Inputs {
  const folders = [".", ...new Set(files.flatMap(foldersAbove))].filter((path) => ownStats(join(root, path)));
  const before = new Map(files.map((path) => [path, forgetReading(join(root, path))]));
  for (const path of folders.map((name) => join(root, name))) lutimesSync(path, 0, lstatSync(path).mtime);
  return () => {
    const wasUsed = (path: string): boolean => markOf(join(root, path)) !== before.get(path);
    const wasListed = (path: string): boolean => ownStats(join(root, path))?.atimeMs !== 0;
    // A copy that the file system makes by cloning reads nothing.
    const named = new Set(command.split(/[\s"';&|()<>=]+/).map((word) => word.replace(/^\.\//, "")));
    const read = files.filter((path) => wasUsed(path) || named.has(path) || ownStats(join(root, path))?.isDirectory());
    const listed = folders.filter(wasListed);
    const scripts = read.filter((path) => SCRIPT.test(path)).map((path) => readPlainFile(join(root, path), MAX_SCRIPT));
    const spelled = [command, ...scripts].join("\n").replace(/^\s*#.*/gm, "");
    const tested = [...spelled.matchAll(FILE_TEST)].flatMap(
      ([, operand = ""]) => operand.match(/[\w.@+-]+(?=[/"'\\]*$)/) ?? [],
    );
    return notesReading(root, files) ? { read, listed, tested: [...new Set(tested)] } : { read: null, listed: [] };
  };
}

/** A path in which a tree differs from the one that setup ran on. */
export interface Difference {
  path: string;
  added: boolean;
}

/** `newFolders` are those that setup's tree lacked. */
export function changesInputs(
  { read, listed, tested = [] }: Inputs,
  differences: Difference[],
  newFolders: string[],
): boolean {
  if (!read) return differences.length > 0;
  if ([...differences.map(({ path }) => path), ...newFolders].some((path) => tested.includes(basename(path))))
    return true;
  const [wasRead, wasListed, isNew] = [read, listed, newFolders].map((paths) => new Set(paths));
  const sources = read.filter((path) => !isManifest(path));
  // Nearly every tool lists the top folder, so a new file counts only where setup read others of its kind.
  const wouldBeRead = (path: string): boolean => {
    const folder = [".", ...foldersAbove(path)].findLast((above) => !isNew?.has(above)) ?? ".";
    const isNear = (other: string): boolean =>
      folder === dirname(path) ? dirname(other) === folder : folder === "." || other.startsWith(`${folder}/`);
    return (
      wasListed?.has(folder) === true && sources.some((other) => extname(other) === extname(path) && isNear(other))
    );
  };
  return differences.some(({ path, added }) => isManifest(path) || wasRead?.has(path) || (added && wouldBeRead(path)));
}

/** A read is noted only while the time of the last one is before the last write. Linux also takes the same moment. */
function forgetReading(path: string): string {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  const margin = process.platform === "darwin" ? 1n : 0n;
  if (stats && stats.atimeNs + margin > stats.mtimeNs) lutimesSync(path, 0, Number(stats.mtimeNs) / 1e9);
  return markOf(path);
}

function markOf(path: string): string {
  const stats = ownStats(path);
  return `${stats?.atimeMs} ${stats?.ctimeMs}`;
}

/** False on a file system that is mounted with `noatime`. */
function notesReading(root: string, files: string[]): boolean {
  const sample = files.find((path) => {
    const stats = ownStats(join(root, path));
    return stats?.isFile() && stats.size > 0 && stats.size < 2 ** 20 && isDirect(root, path);
  });
  const file = join(root, sample ?? "");
  if (!sample || !isAccessible(file, "read")) return false;
  lutimesSync(file, 0, lstatSync(file).mtime);
  readFileSync(file);
  return lstatSync(file).atimeMs > 0;
}
