import * as fs from "node:fs";
import { basename, dirname, extname, join, resolve } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { contains, foldersAbove, ownStats, readSmallText, realPath } from "../process/paths.ts";
import { withoutCredentials } from "../secrets/settings.ts";

/** A rule as it is enforced: its path is real. */
export interface Mount {
  path: string;
  access: Exclude<PathRule["access"], "guard">;
  /** What appears at `path` in place of the real thing. */
  source?: string;
  /** Folders that show through `source`, lowest first, and an empty one that the kernel needs beside it. */
  overlay?: { lowers: string[]; work: string };
}

/** A symbolic link that a sandbox has at `path`. */
export interface Link {
  path: string;
  target: string;
}

/** The kinds of rule that protect something in a place that an agent can write. */
export const PROTECTING: PathRule["access"][] = ["guard", "copy", "fresh", "reroute"];

const ROOT: Mount = { path: "/", access: "hide" };

/** Outermost first, with the last of those that share a path. */
export function ordered<T extends { path: string }>(items: T[]): T[] {
  return [...new Map(items.map((item) => [item.path, item])).values()].sort((a, b) => a.path.length - b.path.length);
}

/** The mount that decides for a real path. */
export function mountOver(mounts: Mount[], path: string): Mount {
  return mounts.reduce(
    (best, mount) => (contains(mount.path, path) && mount.path.length >= best.path.length ? mount : best),
    ROOT,
  );
}

/** Whether the real file shows there. */
export function isExposed({ access, source }: Mount): boolean {
  return !source && (access === "read" || access === "write");
}

/**
 * Applies rules to the files as they are now, around the folders that are the sandbox's `own`. With `byName`, what is
 * missing can be protected too.
 */
export function layOut(rules: PathRule[], own: Mount[] = [], byName = false): { mounts: Mount[]; links: Link[] } {
  const found = rules.flatMap(({ path, access }) => {
    const real = byName && PROTECTING.includes(access) ? placeOf(path) : realPath(path);
    if (!real) return [];
    return { path: real, access: access === "scrub" && !holdsCredentials(real) ? "read" : access, named: path };
  });
  const plain = found.filter((rule): rule is typeof rule & Mount => !PROTECTING.includes(rule.access));
  // An agent can plant a link where protection is later put, so that only ever takes away.
  const protections = found.flatMap(({ path, access, named }): Mount[] => {
    if (access === "guard") return mountOver(plain, path).access === "write" ? [{ path, access: "read" }] : [];
    // A runtime's own file is also hidden under the same name, for the sake of all other runtimes.
    const others = plain.filter((rule) => rule.named !== named);
    const isPlantable = mountOver(others, realPath(dirname(named)) ?? named).access === "write";
    const isShown = !isPlantable || isExposed(mountOver(others, path));
    return PROTECTING.includes(access) && isShown ? [{ path, access }] : [];
  });
  const all = ordered([...plain.map(({ path, access }) => ({ path, access })), ...protections, ...own]);
  const mounts = all.filter((mount) => !isImplied(mount, all));
  const links = found
    .filter(({ path, named }) => path !== named && mountOver(mounts, path).access !== "hide")
    .flatMap(({ named }) => linksOnTheWay(named));
  return { mounts, links: ordered(links) };
}

/** Makes the folders that may be written. A path with no extension is taken for a folder. */
export function provideFolders(rules: PathRule[]): void {
  const folders = rules.filter(({ path, access }) => access === "write" && extname(path) === "");
  for (const { path } of folders) if (!ownStats(path)) fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Each link that the kernel follows to reach a path that exists. */
export function linksOnTheWay(path: string): Link[] {
  const first = [...foldersAbove(path), path].find((part) => ownStats(part)?.isSymbolicLink());
  if (!first) return [];
  const target = fs.readlinkSync(first);
  return [{ path: first, target }, ...linksOnTheWay(resolve(dirname(first), target) + path.slice(first.length))];
}

/** Where a path leads, or would if its last parts existed. */
export function placeOf(path: string): string {
  return realPath(path) ?? join(placeOf(dirname(path)), basename(path));
}

function isImplied(mount: Mount, mounts: Mount[]): boolean {
  const above = mountOver(mounts, dirname(mount.path));
  return mount.access === "read" && isExposed(mount) && above !== mount && above.access === "read" && isExposed(above);
}

function holdsCredentials(path: string): boolean {
  const text = readSmallText(path, "latin1");
  return withoutCredentials(text) !== text;
}
