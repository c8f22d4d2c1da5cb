// What an agent would read in the user's checkout, and would not find in a worktree because Git does not track it.
import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitRecords } from "../git/git.ts";
import { lendFiles } from "../git/lent.ts";
import type { Worktree } from "../git/worktree.ts";
import { contains, realPath } from "../process/paths.ts";
import type { Profile } from "../runtimes/profile.ts";
import { INSTRUCTION_PATHS } from "../runtimes/registry.ts";

const NEVER_LENT = [".git", "node_modules", ".venv"];

/** Lends the worktree the checkout's untracked instructions, skills and settings for this runtime. */
export async function lendLocalFiles(worktree: Worktree, profile: Profile): Promise<void> {
  const { repository } = worktree;
  const places = [...INSTRUCTION_PATHS, ...profile.guardedPaths];
  const found = places.flatMap((path) => filesAt(repository.path, path));
  const tracked = new Set(found.length > 0 ? await gitRecords(repository, ["ls-files", "-z", "--", ...places]) : []);
  const local = found.filter((path) => ![...tracked].some((known) => contains(known, path)));
  const sources = local.map((path): [string, string] => [path, join(repository.path, path)]);
  lendFiles(worktree, new Map([...sources, ...inheritedFiles(worktree, profile)]));
}

/** It follows links, because people link their skills in from elsewhere. `above` keeps it from going round. */
function filesAt(root: string, path: string, above: string[] = []): string[] {
  const real = realPath(join(root, path));
  if (!real || above.includes(real)) return [];
  const stats = statSync(real);
  if (!stats.isDirectory()) return stats.isFile() ? [path] : [];
  const names = readdirSync(real).filter((name) => !NEVER_LENT.includes(name));
  return names.flatMap((name) => filesAt(root, join(path, name), [...above, real]));
}

/** Instructions in the folders that are above the checkout and not above the worktree, outermost first. */
function inheritedFiles({ path, repository }: Worktree, { inherits }: Profile): [string, string][] {
  if (!inherits) return [];
  const above = (folder: string): string[] => (contains(folder, path) ? [] : [...above(dirname(folder)), folder]);
  return above(dirname(repository.path))
    .flatMap((folder) => inherits.names.flatMap((name) => filesAt(folder, name).map((file) => join(folder, file))))
    .map((source, position) => [join(inherits.into, `inherited-${position + 1}.md`), source]);
}
