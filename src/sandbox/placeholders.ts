// Only what exists can be mounted over, so a protected name that is missing gets an empty stand-in for as long as a
// sandbox needs it. Removing one would also undo the mounts of other sandboxes, whichever Belay home they belong to.
// So each sandbox holds a shared lock on the folder, and the last one out clears up.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, extname } from "node:path";
import { BelayError, errorCode } from "../model/error.ts";
import type { PathRule } from "../model/sandbox.ts";

/** A placeholder's time of modification. Whoever writes to it changes that, and it is theirs from then on. */
const UNTOUCHED = new Date("2001-02-03T04:05:06Z");

/** Makes the missing placeholders. They stay at least until the function that is returned is called. */
export function holdPlaceholders(rules: PathRule[]): () => void {
  const locks = foldersOf(rules.map(({ path }) => path)).map((folder) => {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = fs.openSync(folder, "r");
    flock(lock, "-s");
    return lock;
  });
  for (const rule of rules) make(rule);
  return () => {
    for (const lock of locks.splice(0)) fs.closeSync(lock);
  };
}

/** Removes those of the paths that are untouched placeholders, and that no sandbox holds. */
export function removePlaceholders(paths: string[]): void {
  for (const folder of foldersOf(paths.filter(isPlaceholder))) {
    const lock = fs.openSync(folder, "r");
    try {
      const unused = flock(lock, "-xn") ? paths.filter((path) => dirname(path) === folder) : [];
      for (const path of unused.filter(isPlaceholder)) fs.rmSync(path, { recursive: true });
    } finally {
      fs.closeSync(lock);
    }
  }
}

function make({ path, placeholder }: PathRule): void {
  try {
    if (placeholder === "folder") fs.mkdirSync(path, { mode: 0o700 });
    else fs.writeFileSync(path, emptyFile(path), { flag: "wx", mode: 0o600 });
    fs.utimesSync(path, UNTOUCHED, UNTOUCHED);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}

function isPlaceholder(path: string): boolean {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (stats?.mtimeMs !== UNTOUCHED.getTime()) return false;
  // A time can be forged, so nothing with content is ever taken for one.
  if (stats.isDirectory()) return fs.readdirSync(path).length === 0;
  return stats.isFile() && fs.readFileSync(path, "utf8") === emptyFile(path);
}

function emptyFile(path: string): string {
  return extname(path) === ".json" ? "{}\n" : "";
}

function foldersOf(paths: string[]): string[] {
  return [...new Set(paths.map(dirname))];
}

/** Node has no such call. The lock belongs to the open folder, so it outlasts `flock` and ends with this process. */
function flock(folder: number, mode: string): boolean {
  const { status, error } = spawnSync("flock", [mode, "3"], { stdio: ["ignore", "ignore", "ignore", folder] });
  if (error) throw new BelayError("sandbox-failed", "The sandbox needs `flock`.", "install util-linux.");
  return status === 0;
}
