// Which folders a device or an agent may name. Git obeys the settings of whatever repository it finds there, and an
// agent can make one that passes for the user's.

import { dirname, join, resolve } from "node:path";
import { ignore } from "../diagnostics/log.ts";
import { type Location, locateRepository } from "../git/repository.ts";
import type { Caller } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import { contains, readSmallText, realPath } from "../process/paths.ts";
import { ownFolders } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { isTasksWorktree, usedRepositories } from "../store/tasks.ts";

export async function reachableFolder(store: Store, cwd: string, { actor, scope }: Caller): Promise<Location> {
  const isDevice = actor.kind === "device";
  const refusal = scope
    ? outOfScope(scope)
    : new BelayError("forbidden", `Belay has no task in ${cwd} yet.`, "start the first one on its own machine.");
  const location = await locateRepository(resolve(cwd)).catch((error: unknown) => {
    // Whether a folder elsewhere exists is none of its business.
    throw scope || isDevice ? refusal : error;
  });
  const { path } = location.repository;
  if ((scope && !scope.includes(path)) || (isDevice && !(await isKnown(store, path)))) throw refusal;
  if (!(await isUsers(store, location)))
    throw new BelayError("forbidden", `${cwd} is no checkout of the user's.`, "name their repository's own folder.");
  return location;
}

export function outOfScope(scope: string[]): BelayError {
  const hint = "the user can list more under `mcp.repositories` in Belay's settings.";
  return new BelayError("forbidden", `This is outside what you may reach: ${scope.join(", ")}.`, hint);
}

/** The board's own, and those that have tasks. */
async function isKnown(store: Store, path: string): Promise<boolean> {
  if (usedRepositories(store).includes(path)) return true;
  const here = await locateRepository(process.cwd()).catch(ignore("a board need not start in a repository"));
  return here?.repository.path === path;
}

/** Judged from the repository's side, since all that the folder says of itself may be forged. */
async function isUsers(store: Store, { repository, checkout }: Location): Promise<boolean> {
  if (ownFolders(store.home).some((folder) => contains(folder, repository.path))) return false;
  const { path, gitDir = repository.gitDir } = checkout;
  const isMain = gitDir === repository.gitDir && path === repository.path;
  const isLinked =
    dirname(gitDir) === join(repository.gitDir, "worktrees") &&
    realPath(resolve(gitDir, dirname(readSmallText(join(gitDir, "gitdir"))))) === path;
  if (!isMain && !isLinked && !isTasksWorktree(store, path, gitDir)) return false;
  return (await locateRepository(repository.path)).repository.gitDir === repository.gitDir;
}
