import { requirePresent } from "../evidence/tree.ts";
import { BelayError } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { dispatch } from "../runs/dispatch.ts";
import { claimNext } from "../runs/queue.ts";
import { insertRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { requireIdle, requireNotRemoving } from "./history.ts";

/** Runs the task's checks on its worktree as it is now. It is a run, so it can be stopped and recovered like one. */
export async function recheckTask(store: Store, task: TaskRecord): Promise<void> {
  if (task.settings.checks.length === 0) {
    const hint = "a task takes its checks when it is created, from --check and from .belay/config.yaml (`belay init`).";
    throw new BelayError("no-checks", `Task ${task.id} has no checks.`, hint);
  }
  if (task.worktree) requirePresent(task.worktree, task.id);
  const claim = store.commit(() => {
    requireIdle(store, task.id);
    requireNotRemoving(store, task.id);
    insertRun(store, {
      id: newId(12),
      taskId: task.id,
      purpose: "check",
      prompt: null,
      promptIsExact: 0,
      manifest: null,
    });
    return claimNext(store, task.id);
  });
  await dispatch(store, claim);
}
