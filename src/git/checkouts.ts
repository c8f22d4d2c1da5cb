import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Repository } from "./repository.ts";

/** The main checkout and every linked worktree. */
export function checkoutsOf({ path, gitDir }: Repository): string[] {
  const folder = join(gitDir, "worktrees");
  const linked = (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => {
    try {
      return dirname(resolve(folder, name, readFileSync(join(folder, name, "gitdir"), "utf8").trim()));
    } catch {
      // Another task is adding or removing it.
      return [];
    }
  });
  return [path, ...linked];
}
