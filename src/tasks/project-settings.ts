// The setup and checks of a task follow the main checkout's. That may be on another branch by now, so dropping a check
// or changing the setup waits for a person.

import { type RepositorySettings, readRepositorySettings } from "../config/repository-settings.ts";
import { toProblem } from "../model/error.ts";
import type { TaskSettings } from "../model/manifest.ts";
import { givenTo } from "../model/manifest.ts";
import type { CheckCommand } from "../model/task.ts";
import { TASK_KINDS } from "../model/task-kinds.ts";
import type { Store } from "../store/store.ts";
import { type TaskRecord, updateTask } from "../store/tasks.ts";

type Project = Pick<TaskSettings, "setup" | "warm" | "checks">;

/** The repository's checks, then those of `--check`. */
export function projectOf({ setup, warm, checks }: RepositorySettings, extra: string[]): Project {
  const added = extra
    .filter((command) => !Object.values(checks).includes(command))
    .map((command) => ({ name: Object.hasOwn(checks, command) ? `${command} (--check)` : command, command }));
  return {
    setup: setup ?? null,
    ...(warm && { warm }),
    checks: [...Object.entries(checks).map(([name, command]) => ({ name, command })), ...added],
  };
}

/** What the task's next run takes, and what it holds on to until a person says otherwise. */
export function projectSettings(task: TaskRecord): { taken: Project; held: string[] } {
  const { settings: stored, setupOn } = task;
  const now = projectNow(task);
  const dropped = stored.checks.filter(
    ({ name, command }) => !now.checks.some((check) => check.name === name || check.command === command),
  );
  const keepsSetup = stored.setup !== null && setupOn.length > 0 && now.setup !== stored.setup;
  return {
    taken: { warm: now.warm, setup: keepsSetup ? stored.setup : now.setup, checks: [...now.checks, ...dropped] },
    held: [...(keepsSetup ? ["its earlier setup"] : []), ...dropped.map(({ name }) => `the check ${name}`)],
  };
}

/** For a view, which must not fail over a fault in the settings. */
export function describeChecks(task: TaskRecord): { checks: CheckCommand[]; warnings: string[]; isBehind: boolean } {
  const stored = { checks: task.settings.checks, warnings: [], isBehind: false };
  if (!TASK_KINDS[task.kind].followsProject || task.archived) return stored;
  try {
    const { taken, held } = projectSettings(task);
    const warning = `Your checkout's settings have changed, and the task keeps ${held.join(" and ")}.`;
    const isBehind = held.length > 0;
    return { checks: taken.checks, warnings: isBehind ? [warning] : [], isBehind };
  } catch (error) {
    return { ...stored, warnings: [toProblem(error).message] };
  }
}

/** For a person. Call it inside a transaction. */
export function takeProjectSettings(store: Store, task: TaskRecord): void {
  const now = projectNow(task);
  const setupOn = now.setup === task.settings.setup ? task.setupOn : [];
  // A changed check keeps its earlier command until it has run, because that is what makes its result stale.
  const checks = task.settings.checks.filter(({ name }) => now.checks.some((check) => check.name === name));
  updateTask(store, task.id, { settings: { ...task.settings, setup: now.setup, checks }, setupOn });
}

function projectNow({ repository, settings }: TaskRecord): Project {
  return projectOf(readRepositorySettings(repository.path), givenTo(settings).checks ?? []);
}
