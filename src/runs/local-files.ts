// What an agent would read in the user's checkout, and would not find in a worktree because Git does not track it.

import { readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gitRecords } from "../git/git.ts";
import { lendFiles, MAX_LENT_BYTES } from "../git/lent.ts";
import type { Repository } from "../git/repository.ts";
import type { Worktree } from "../git/worktree.ts";
import { contains, isAccessible } from "../process/paths.ts";
import type { Profile } from "../runtimes/profile.ts";
import { INSTRUCTION_PATHS } from "../runtimes/registry.ts";
import { isCredentialFile } from "../secrets/variables.ts";

const MAX_FILES = 2000;
/** Dependencies, and the sign-in of an agent whose state is kept in the project. */
const NEVER_LENT = [".git", "node_modules", ".venv", "__pycache__", "auth.json", "oauth_creds.json"];

/** Lends them to the worktree for one turn. */
export async function lendLocalFiles(worktree: Worktree, profile: Profile): Promise<void> {
  const { repository } = worktree;
  const own = (await findLocalFiles(repository, profile)).map((path) => [path, join(repository.path, path)] as const);
  lendFiles(worktree, new Map([...own, ...inheritedFiles(worktree, profile)]));
}

/** The checkout's untracked instructions, skills and settings for this runtime. */
export async function findLocalFiles(repository: Repository, profile: Profile): Promise<string[]> {
  const places = [...profile.guardedPaths, ...INSTRUCTION_PATHS].filter((path) =>
    isAccessible(join(repository.path, path), "read"),
  );
  if (places.length === 0) return [];
  const tracked = new Set(await gitRecords(repository, ["ls-files", "-z", "--", ...places]));
  const found: string[] = [];
  const entered = new Set<string>();
  // Level by level, so that a folder that is too large costs only its own deepest files. It follows links, because
  // people link their skills in from elsewhere.
  const waiting = [...places];
  for (const path of waiting) {
    const source = join(repository.path, path);
    const name = basename(path);
    if (tracked.has(path) || NEVER_LENT.includes(name) || isCredentialFile(name) || !isAccessible(source, "read"))
      continue;
    const stats = statSync(source);
    if (stats.isFile() && stats.size <= MAX_LENT_BYTES && found.push(path) === MAX_FILES) break;
    // Once under each agent's folder, since one is often a link to another's.
    const visit = `${path.split("/", 1)} ${realpathSync(source)}`;
    if (!stats.isDirectory() || entered.has(visit)) continue;
    entered.add(visit);
    for (const entry of readdirSync(source)) waiting.push(join(path, entry));
  }
  return found;
}

/** Instructions in the folders that are above the checkout and not above the worktree, outermost first. */
function inheritedFiles({ path, repository }: Worktree, { inherits }: Profile): [string, string][] {
  if (!inherits) return [];
  const above = (folder: string): string[] => (contains(folder, path) ? [] : [...above(dirname(folder)), folder]);
  return above(dirname(repository.path))
    .flatMap((folder) => inherits.names.map((name) => join(folder, name)))
    .filter((source) => isAccessible(source, "read") && statSync(source).isFile())
    .map((source, position) => [join(inherits.into, `inherited-${position + 1}.md`), source]);
}
