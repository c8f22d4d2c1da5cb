import type { Caller } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { CheckOptions } from "../model/options.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { planOnlyJob, startRuns } from "./enqueue.ts";
import { idleWorktree, recordChange } from "./history.ts";
import { projectSettings, takeProjectSettings } from "./project-settings.ts";

/** Runs the task's checks on its worktree as it is now. It is a run, so it can be stopped and recovered like one. */
export async function recheckTask(
  store: Store,
  task: TaskRecord,
  { prove = false, updateSettings = false, actor }: CheckOptions & Caller,
): Promise<void> {
  idleWorktree(store, task);
  if (updateSettings)
    store.commit(() => {
      takeProjectSettings(store, getTask(store, task.id));
      recordChange(store, task.id, "the setup and checks", actor);
    });
  if (projectSettings(getTask(store, task.id)).taken.checks.length === 0) {
    if (updateSettings) return;
    const hint = "add some to .belay/config.yaml, as `belay init` does.";
    throw new BelayError("no-checks", `Task ${task.id} has no checks.`, hint);
  }
  await startRuns(store, planOnlyJob(store, task.id, { purpose: "check", prove }, actor));
}
