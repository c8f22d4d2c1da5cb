import { lstatSync, readlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { contains } from "../../process/paths.ts";
import { UNKNOWN } from "./words.ts";

export interface PathUse {
  path: string;
  writes: boolean;
}

const DEVICE = /^\/dev\/(null|zero|u?random|std(in|out|err)|fd\/\d+)$/;
const MAX_LINKS = 40;
const MAX_PATH_LENGTH = 4096;

export function objectToPath({ path, writes }: PathUse, cwd: string, boundary: Boundary): string | null {
  if (DEVICE.test(path) || (!writes && isReadable(path, cwd, boundary))) return null;
  if (writes && path.startsWith(`${UNKNOWN}/`)) return "it writes to a folder that is only known when it runs";
  const { worktree, guardedPaths } = boundary;
  const real = followPath(/^file:\//i.test(path) ? fileURLToPath(path) : path, cwd);
  if (real === null) return `${path} cannot be resolved`;
  if (!contains(worktree, real)) return `${path} is outside the worktree`;
  // Letter case is ignored from here on, as the default file system of macOS does.
  if (/\/\.git(\/|$)/i.test(real.slice(worktree.length))) return `${path} is part of Git's own files`;
  const guards = (guarded: string): boolean =>
    contains((followPath(guarded, worktree) ?? join(worktree, guarded)).toLowerCase(), real.toLowerCase());
  return writes && guardedPaths.some(guards) ? `${path} can make an agent start programs later` : null;
}

export function isReadable(path: string, cwd: string, { readable = [] }: Boundary): boolean {
  return readable.some((folder) => contains(folder, followPath(path, cwd) ?? "/"));
}

/**
 * Where the kernel would end up, or null where it would give up. Unlike `realpath`, this accepts what does not exist
 * yet, and unlike `resolve`, it follows a link before applying the `..` after it.
 */
function followPath(path: string, cwd: string): string | null {
  const pending = (isAbsolute(path) ? path : `${cwd}/${path}`).split("/").reverse();
  // The root is the empty string here, so that a name is simply appended: `join` would read the whole path each time.
  let current = "";
  let links = 0;
  /** The length of the first part of `current` that does not exist. Nothing below it need be looked up. */
  let missing = Number.POSITIVE_INFINITY;
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (links > MAX_LINKS || current.length > MAX_PATH_LENGTH) return null;
    if (name === "" || name === ".") continue;
    const parent = current;
    current = name === ".." ? current.slice(0, Math.max(0, current.lastIndexOf("/"))) : `${current}/${name}`;
    if (current.length < missing) missing = Number.POSITIVE_INFINITY;
    if (name === ".." || current.length >= missing) continue;
    const target = readLink(current);
    if (target === undefined) missing = current.length;
    if (!target) continue;
    links += 1;
    current = isAbsolute(target) ? "" : parent;
    pending.push(...target.split("/").reverse());
  }
  return current || "/";
}

/** Null for what is no link, and undefined for what is not there. */
function readLink(path: string): string | null | undefined {
  try {
    // Asked first because most names are not links, and an exception for each is slow.
    const found = lstatSync(path, { throwIfNoEntry: false });
    return found && (found.isSymbolicLink() ? readlinkSync(path) : null);
  } catch {
    return undefined;
  }
}

export interface Boundary {
  /** A real path. */
  worktree: string;
  /** The user's HOME, for `~` and `$HOME`. */
  home: string;
  /** Worktree-relative files or folders that make an agent start programs later, such as its hook settings. */
  guardedPaths: string[];
  /** Real paths of folders that the agent was given to read. */
  readable?: string[] | undefined;
  /** Each is "host" or "host:port". */
  allowHosts: string[];
}
