import * as fs from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { PathRule } from "../model/sandbox.ts";
import { withoutCredentials } from "./credentials.ts";

/** A rule as it is enforced: its path is real and exists. */
export interface Mount {
  path: string;
  access: Exclude<PathRule["access"], "guard">;
  /** What appears at `path` in place of the real thing. */
  source?: string;
}

const ROOT: Mount = { path: "/", access: "read" };

export function contains(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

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

export function realPath(path: string): string | undefined {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Applies rules to the files as they are now. */
export function layOut(rules: PathRule[]): Mount[] {
  const found = rules.flatMap(({ path, access }) => {
    const real = realPath(path);
    return real ? { path: real, access } : [];
  });
  const mounts = ordered(found.flatMap(({ path, access }) => (access === "guard" ? [] : { path, access })));
  // An agent can plant a link where a guard is later put, so a guard only ever takes away.
  const guards = found.filter(({ path, access }) => access === "guard" && mountOver(mounts, path).access === "write");
  const needed = mounts.filter(({ path, access }) => access !== "scrub" || holdsCredentials(path));
  return ordered([...needed, ...guards.map(({ path }): Mount => ({ path, access: "read" }))]);
}

/** Makes what must exist in order to be written or protected. A path with no extension is taken for a folder. */
export function provide(rules: PathRule[]): void {
  for (const { path, access, placeholder } of rules) {
    const kind = placeholder ?? (access === "write" && extname(path) === "" ? "folder" : undefined);
    if (!kind || fs.lstatSync(path, { throwIfNoEntry: false })) continue;
    fs.mkdirSync(kind === "folder" ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (kind === "file") writeOnce(path, extname(path) === ".json" ? "{}\n" : "");
  }
}

/** Another run may be making the same file. */
function writeOnce(path: string, content: string): void {
  try {
    fs.writeFileSync(path, content, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (!fs.existsSync(path)) throw error;
  }
}

function holdsCredentials(path: string): boolean {
  const text = fs.statSync(path).isFile() ? fs.readFileSync(path, "latin1") : "";
  return withoutCredentials(text) !== text;
}

/**
 * A link cannot be made read-only, only what it points to. Returns a function that puts back each guarded link that
 * was replaced, keeps the replacement under another name, and returns their paths.
 */
export function watchGuardedLinks(rules: PathRule[]): () => string[] {
  const target = (path: string): string | undefined =>
    fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
  const links = rules.flatMap(({ path, access }) => {
    const was = ["guard", "copy", "fresh"].includes(access) && target(path);
    return was ? { path, was } : [];
  });
  return () =>
    links
      .filter(({ path, was }) => target(path) !== was)
      .map(({ path, was }) => {
        const aside = join(dirname(path), `${basename(path)}.blocked-${Date.now()}`);
        if (fs.lstatSync(path, { throwIfNoEntry: false })) fs.renameSync(path, aside);
        fs.symlinkSync(was, path);
        return path;
      });
}
