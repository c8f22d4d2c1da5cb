// A merge writes its files one by one, so a filter would start the script that has just come in with it.
import { readdirSync, symlinkSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ownStats } from "../process/paths.ts";
import { filtersOf, startingIn } from "./filters.ts";
import { type GitPlace, git, gitLine } from "./git.ts";

/** These take nothing from a checkout's files. */
const SELF_CONTAINED = /^"?(\S*\/)?git[ -](lfs|crypt)"? /;

/** Runs `step` with the variables that start the user's filters in a copy of the checkout as it was before. */
export async function withFiltersAsBefore<T>(
  checkout: GitPlace,
  step: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const all = await filtersOf(checkout);
  const filters = all.filter(([, command]) => !SELF_CONTAINED.test(command));
  if (filters.length === 0) return step({});
  const gitDir = await gitLine(checkout, ["rev-parse", "--absolute-git-dir"]);
  const folder = await mkdtemp(join(tmpdir(), "belay-filters-"));
  try {
    const copy = { path: join(folder, "files"), gitDir, index: join(folder, "index") };
    await mkdir(copy.path);
    await git(copy, ["read-tree", "--reset", "-u", "HEAD"], { env: startingIn(checkout.path, all) });
    // A filter may need what is installed there, or its repository.
    for (const name of readdirSync(checkout.path))
      if (!ownStats(join(copy.path, name))) symlinkSync(join(checkout.path, name), join(copy.path, name));
    return await step(startingIn(copy.path, filters));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
