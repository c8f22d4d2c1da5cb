import { BelayError } from "../model/error.ts";
import { dispatch } from "../runs/dispatch.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { idleWorktree } from "./history.ts";
import { claimJob } from "./jobs.ts";

/** Runs the task's checks on its worktree as it is now. It is a run, so it can be stopped and recovered like one. */
export async function recheckTask(store: Store, task: TaskRecord, prove = false): Promise<void> {
  if (task.settings.checks.length === 0) {
    const hint = "a task takes its checks when it is created, from --check and from .belay/config.yaml (`belay init`).";
    throw new BelayError("no-checks", `Task ${task.id} has no checks.`, hint);
  }
  idleWorktree(store, task);
  await dispatch(store, claimJob(store, task.id, { purpose: "check", prove }));
}
