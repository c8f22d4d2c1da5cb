import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { contains } from "../../process/paths.ts";
import type { Boundary } from "./policy.ts";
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
  let current = "/";
  let links = 0;
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (links > MAX_LINKS || current.length > MAX_PATH_LENGTH) return null;
    current = join(current, name);
    const target = readLink(current);
    if (target === null) continue;
    links += 1;
    current = isAbsolute(target) ? "/" : dirname(current);
    pending.push(...target.split("/").reverse());
  }
  return current;
}

function readLink(path: string): string | null {
  try {
    // Asked first because most names are not links, and an exception for each is slow.
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null;
  } catch {
    return null;
  }
}
