import * as fs from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { contains, realPath } from "../process/paths.ts";
import { withoutCredentials } from "./credentials.ts";

/** A rule as it is enforced: its path is real. */
export interface Mount {
  path: string;
  access: Exclude<PathRule["access"], "guard">;
  /** What appears at `path` in place of the real thing. */
  source?: string;
}

/** The kinds of rule that protect something in a place that an agent can write. */
export const PROTECTING: PathRule["access"][] = ["guard", "copy", "fresh", "reroute"];

const ROOT: Mount = { path: "/", access: "read" };

/** Outermost first, with the last of those that share a path. */
export function ordered(mounts: Mount[]): Mount[] {
  return [...new Map(mounts.map((mount) => [mount.path, mount])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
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

/** Applies rules to the files as they are now. With `byName`, what is missing can be protected too. */
export function layOut(rules: PathRule[], byName = false): Mount[] {
  const found = rules.flatMap(({ path, access }) => {
    const real = byName && PROTECTING.includes(access) ? placeOf(path) : realPath(path);
    return real ? { path: real, access, named: path } : [];
  });
  const plain = found.filter((rule): rule is typeof rule & Mount => !PROTECTING.includes(rule.access));
  // An agent can plant a link where protection is later put, so that only ever takes away.
  const protections = found.flatMap(({ path, access, named }): Mount[] => {
    if (access === "guard") return mountOver(plain, path).access === "write" ? [{ path, access: "read" }] : [];
    // A runtime's own file is also hidden under the same name, for the sake of all other runtimes.
    const others = plain.filter((rule) => rule.named !== named);
    return PROTECTING.includes(access) && isExposed(mountOver(others, path)) ? [{ path, access }] : [];
  });
  const mounts = ordered([...plain.map(({ path, access }) => ({ path, access })), ...protections]);
  return mounts.filter(({ path, access }) => access !== "scrub" || holdsCredentials(path));
}

/** Makes the folders that may be written. A path with no extension is taken for a folder. */
export function provideFolders(rules: PathRule[]): void {
  const folders = rules.filter(({ path, access }) => access === "write" && extname(path) === "");
  for (const { path } of folders)
    if (!fs.lstatSync(path, { throwIfNoEntry: false })) fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Where a path leads, or would if its last part existed. */
function placeOf(path: string): string | undefined {
  const folder = realPath(dirname(path));
  return realPath(path) ?? (folder && join(folder, basename(path)));
}

function holdsCredentials(path: string): boolean {
  const text = fs.statSync(path).isFile() ? fs.readFileSync(path, "latin1") : "";
  return withoutCredentials(text) !== text;
}
