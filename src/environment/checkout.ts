// A variable that leads to the user's checkout would have a check run that code, and not the task's.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { contains, realPath } from "../process/paths.ts";
import { kindOf, type Variable, variablesIn } from "./table.ts";

const EDITABLE_RECORD = /\.pth$|\.egg-link$|^__editable__.*\.py$/;
/** A folder on a line of its own, or a package's own path in the mapping that setuptools writes. */
const EDITABLE_PATH = /^(\/.*?)\s*$|(?<=^MAPPING\b.*)'(\/[^']*)'/gm;

/** Where tools install a toolchain inside a project. It is none of the project's code, and a worktree has none. */
const TOOLCHAIN_FOLDER = /\/\.(pixi|devbox|devenv|flox|conda)\//;

/** Where the user works, and the worktree that stands for those places. */
export interface Relocation {
  checkouts: string[];
  worktree: string;
}

/** The same variables, with each path that leads to code in a checkout changed to that place in the worktree. */
export function relocate(env: Record<string, string>, relocation: Relocation): Record<string, string> {
  const moved = Object.fromEntries(
    variablesIn(env).map((variable) => [variable.name, movedValue(variable, relocation)]),
  );
  // The user's environment still supplies the dependencies, and the task's code comes before its editable install.
  const sources = variablesIn(moved, ["activated"]).flatMap(({ value }) => editableSources(value, relocation));
  const PYTHONPATH = [...(moved.PYTHONPATH ? [moved.PYTHONPATH] : []), ...new Set(sources)].join(":");
  return { ...env, ...moved, ...(PYTHONPATH && { PYTHONPATH }) };
}

/** Each entry in a checkout keeps its place behind the worktree's, since it may hold an ignored toolchain. */
export function relocateSearchPath(path: string, relocation: Relocation): string {
  return path
    .split(":")
    .flatMap((entry) => [counterpart(entry, relocation) ?? [], entry].flat())
    .join(":");
}

/** Without the activated environments that belong to a checkout, into which setup would install the task's code. */
export function withoutCheckoutEnvironments(
  env: Record<string, string>,
  relocation: Relocation,
): Record<string, string> {
  const belongs = (path: string): boolean =>
    counterpart(path, relocation) !== undefined || editableSources(path, relocation).length > 0;
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => kindOf(name) !== "activated" || !belongs(value)),
  );
}

function movedValue({ kind, value }: Variable, relocation: Relocation): string {
  const move = (path: string): string => counterpart(path, relocation) ?? path;
  const moveCode = (path: string): string => (TOOLCHAIN_FOLDER.test(path) ? path : move(path));
  if (kind === "search") return value.split(":").map(moveCode).join(":");
  if (kind === "options")
    return value.replace(/(?<=["'])\/[^"']+(?=["'])|(?<=^|[\s=:,]|-[IL]|file:\/\/)\/(?!\/)[^\s:,"']+/g, moveCode);
  return kind === "activated" && existsSync(move(value)) ? move(value) : value;
}

function counterpart(path: string, { checkouts, worktree }: Relocation): string | undefined {
  if (!path.startsWith("/")) return undefined;
  for (const spelling of [path, realPath(path) ?? path]) {
    // The innermost, because one checkout may be inside another.
    const [root] = [worktree, ...checkouts]
      .filter((one) => contains(one, spelling))
      .sort((a, b) => b.length - a.length);
    if (root) return root === worktree ? undefined : worktree + spelling.slice(root.length);
  }
  return undefined;
}

/** The worktree's counterparts of what a Python environment imports from a checkout. */
function editableSources(environment: string, relocation: Relocation): string[] {
  // What is in the worktree is the agent's to write, so it is not read out here.
  if (contains(relocation.worktree, environment)) return [];
  const within = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
  const lib = join(environment, "lib");
  const sites = within(lib).flatMap((name) => (name.startsWith("py") ? join(lib, name, "site-packages") : []));
  return sites
    .flatMap((site) => within(site).flatMap((name) => (EDITABLE_RECORD.test(name) ? join(site, name) : [])))
    .filter(existsSync)
    .flatMap((file) => [...readFileSync(file, "utf8").matchAll(EDITABLE_PATH)])
    .flatMap(([, folder, module = ""]) => counterpart(folder ?? dirname(module), relocation) ?? []);
}
