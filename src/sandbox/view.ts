// All that one sandbox shows: the system, the toolchains, what its policy adds, and the task.
import { homedir } from "node:os";
import { relative, resolve } from "node:path";
import type { Worktree } from "../git/worktree.ts";
import type { PathRule } from "../model/sandbox.ts";
import { contains, isFolder, realPath } from "../process/paths.ts";
import { credentialsIn } from "./credentials.ts";
import { isExposed, type Link, layOut, linksOnTheWay, type Mount, mountOver, ordered } from "./layout.ts";
import { systemRules } from "./system.ts";
import { type Search, toolchainRules } from "./toolchains.ts";

export interface ViewRequest extends Pick<Search, "env" | "programs" | "checkouts"> {
  /** The policy's, and the task's own folders. */
  rules: PathRule[];
  /** The sandbox's home and caches, and the layers over the worktree. */
  own: Mount[];
  worktree: Worktree | null;
  /** Packages beside the checkout that the project depends on. */
  siblings: string[];
  byName: boolean;
}

export function viewOf(request: ViewRequest): { mounts: Mount[]; links: Link[] } {
  const { rules, worktree, siblings, byName } = request;
  const system = systemRules();
  const paths = (some: PathRule[], access: PathRule["access"]): string[] =>
    some.flatMap((rule) => (rule.access === access && realPath(rule.path)) || []);
  const home = realPath(homedir()) ?? "/";
  // A container may have the home, or the checkout, in one of the system's folders.
  const others = paths(system, "read").filter(
    (folder) => ![home, ...request.checkouts].some((one) => contains(folder, one)),
  );
  const writable = paths(rules, "write");
  const shown = [
    ...system,
    ...toolchainRules({ ...request, system: others, closed: writable }),
    ...siblings.flatMap((path): PathRule[] => [
      { path, access: "read" },
      { path: `${path}/.git`, access: "hide" },
      ...credentialsIn(path),
    ]),
    ...request.checkouts.map((path): PathRule => ({ path, access: "hide" })),
  ];
  // A program in a folder that the sandbox writes must not make that part read-only.
  const isKept = ({ path, access }: PathRule): boolean =>
    access !== "read" || !writable.some((folder) => contains(folder, realPath(path) ?? path));
  const all = [...shown.filter(isKept), ...rules];
  // Nothing can be mounted where a folder that is shown has no such entry.
  const { mounts: real } = layOut(all);
  const own = request.own.filter(
    ({ path }) => isFolder(path) || contains(home, path) || !isExposed(mountOver(real, path)),
  );
  const { mounts, links } = layOut(all, own, byName);
  return { mounts, links: ordered([...linksOnTheWay(homedir()), ...links, ...besideWorktree(worktree, mounts)]) };
}

/** A relative path from the checkout to a folder beside it leads there from the worktree too, if that is shown. */
function besideWorktree(worktree: Worktree | null, mounts: Mount[]): Link[] {
  if (!worktree) return [];
  const checkout = worktree.repository.path;
  const beside = mounts.filter((mount) => isExposed(mount) && /^\.\.\/[^./]/.test(relative(checkout, mount.path)));
  return beside
    .filter(({ path }) => !beside.some((outer) => path.startsWith(`${outer.path}/`)))
    .map(({ path }) => ({ path: resolve(worktree.path, relative(checkout, path)), target: path }));
}
