// What a prompt box offers as a person types.

import { basename } from "node:path";
import type { GitPlace } from "../git/git.ts";
import { gitRecords } from "../git/git.ts";
import type { SlashCommand } from "../model/event.ts";
import { lastEntry } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { listTasks } from "../store/tasks.ts";

const OFFERED_FILES = 12;
const SEARCHED_RUNS = 20;

/** Those that the task's agent last offered. For a new task, those of the same runtime in the same repository. */
export function slashCommands(
  store: Store,
  { runtime, repository }: { runtime: string; repository: string },
  taskId?: string,
): SlashCommand[] {
  const alike = listTasks(store).filter((task) => task.runtime === runtime && task.repository.path === repository);
  const ids = [taskId ?? [], alike.slice(0, SEARCHED_RUNS).map(({ id }) => id)].flat();
  for (const id of ids)
    for (const run of runsOf(store, id).toReversed()) {
      const offered = run.job.purpose === "edit" && lastEntry(store, run.id, ["commands.offered"]);
      if (offered) return offered.payload.commands;
    }
  return [];
}

/** The files of a tree whose path has `typed`: first those whose name starts with it, then the shortest. */
export async function matchingFiles(place: GitPlace, tree: string, typed: string): Promise<string[]> {
  const wanted = typed.toLowerCase();
  const rank = (path: string): number => (basename(path).toLowerCase().startsWith(wanted) ? 0 : 1);
  return (await gitRecords(place, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tree]))
    .filter((path) => path.toLowerCase().includes(wanted))
    .sort((a, b) => rank(a) - rank(b) || a.length - b.length)
    .slice(0, OFFERED_FILES);
}
