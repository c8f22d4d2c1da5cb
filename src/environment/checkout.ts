// A variable that leads to the user's checkout would have a check run that code, and not the task's.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { contains, realPath } from "../process/paths.ts";
import { kindOf, type Variable, variablesIn } from "./table.ts";

const EDITABLE_RECORD = /\.pth$|\.egg-link$|^__editable__.*\.py$/;
/** A folder on a line of its own, or a package's own path in the mapping that setuptools writes. */
const EDITABLE_PATH = /^(\/.*?)\s*$|(?<=^MAPPING\b.*)'(\/[^']*)'/gm;

/** Elsewhere these tools name an environment after the project's path, so no other checkout would find it. */
const IN_PROJECT = { POETRY_VIRTUALENVS_IN_PROJECT: "true", PIPENV_VENV_IN_PROJECT: "1" };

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
  const PATH = env.PATH?.split(":").map((entry) => counterpart(entry, relocation) ?? entry);
  // Each worktree is a new folder, whose settings mise would refuse.
  const trusted = [...(env.MISE_TRUSTED_CONFIG_PATHS?.split(":") ?? []), relocation.worktree];
  return {
    ...IN_PROJECT,
    ...env,
    ...moved,
    ...(PYTHONPATH && { PYTHONPATH }),
    ...(PATH && { PATH: PATH.join(":") }),
    MISE_TRUSTED_CONFIG_PATHS: trusted.join(":"),
  };
}

/** Without the activated environments that have a checkout installed, where setup would put the task's code in its place. */
export function withoutCheckoutEnvironments(
  env: Record<string, string>,
  relocation: Relocation,
): Record<string, string> {
  const belongs = (path: string): boolean => editableSources(path, relocation).length > 0;
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => kindOf(name) !== "activated" || !belongs(value)),
  );
}

function movedValue({ kind, value }: Variable, relocation: Relocation): string {
  const move = (path: string): string => counterpart(path, relocation) ?? path;
  if (["search", "installation", "activated", "file"].includes(kind)) return value.split(":").map(move).join(":");
  if (kind === "options")
    return value.replace(/(?<=["'])\/[^"']+(?=["'])|(?<=^|[\s=:,]|-[IL]|file:\/\/)\/(?!\/)[^\s:,"']+/g, move);
  return value;
}

function counterpart(path: string, { checkouts, worktree }: Relocation): string | undefined {
  if (!path.startsWith("/")) return undefined;
  const real = realPath(path) ?? path;
  const isOurs = (spelling: string): boolean => checkouts.some((checkout) => contains(checkout, spelling));
  // Nix keeps a link in the project, which leads to the toolchain.
  if (isOurs(path) && !isOurs(real) && !contains(worktree, path) && !contains(worktree, real)) return real;
  for (const spelling of [path, real]) {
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
