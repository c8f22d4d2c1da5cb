import { readHomeSettings } from "../../config/home-settings.ts";
import type { Actor } from "../../model/actor.ts";
import { BelayError } from "../../model/error.ts";
import type { RunOptions } from "../../model/options.ts";
import { admissionOf } from "../../runs/admission.ts";
import { isSpent } from "../../runs/budget.ts";
import { requestStop } from "../../runs/queue.ts";
import { reconcile } from "../../runs/recovery.ts";
import { variablesNow } from "../../runs/variables.ts";
import { type BatchRecord, membersOf, touchBatch, updateBatch } from "../../store/batches.ts";
import { exclusively } from "../../store/lock.ts";
import { rulesLock } from "../../store/paths.ts";
import { dropRun, isBusy, liveRunOf, runsOf, stepsAmong, updateRun } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask, updateTask } from "../../store/tasks.ts";
import { findWait, putWait } from "../../store/waits.ts";
import { setCourse } from "../../tasks/course.ts";
import { editingRuns } from "../../tasks/history.ts";
import { pollWhile } from "../../tasks/stop.ts";

/** Those of its tasks that have a live run. The queued ones keep their places. */
export function liveTasksOf(store: Store, batch: string): { id: string }[] {
  return membersOf(store, batch).flatMap(({ taskId }) => (taskId && liveRunOf(store, taskId) ? { id: taskId } : []));
}

/** Returns once its live runs have ended. */
export async function stopBatch(store: Store, { id }: BatchRecord, actor: Actor): Promise<void> {
  const live = store.commit(() => {
    updateBatch(store, id, { stopped: "person" });
    touchBatch(store, id);
    const tasks = liveTasksOf(store, id);
    for (const task of tasks) requestStop(store, task.id, actor);
    return tasks;
  });
  await pollWhile(
    () => live.some((task) => liveRunOf(store, task.id)),
    () => reconcile(store),
  );
}

type NewBudget = Pick<RunOptions, "maxTokens" | "maxCost">;

/**
 * Each task that stands still tries again with its rounds afresh, and all that waits takes this process's variables.
 * Returns the runs whose rules are due again.
 */
export async function resumeBatch(store: Store, batch: BatchRecord, budget: NewBudget): Promise<string[]> {
  // A run that is still stopping, or a rule that is deciding on one, would halt its task after this.
  await pollWhile(
    () => liveTasksOf(store, batch.id).some(({ id }) => liveRunOf(store, id)?.stopRequested),
    () => reconcile(store),
  );
  return exclusively(rulesLock(store), () => resume(store, batch, budget));
}

function resume(store: Store, batch: BatchRecord, { maxTokens, maxCost }: NewBudget): string[] {
  const { id } = batch;
  const budget = { tokens: maxTokens ?? batch.budget.tokens, cost: maxCost ?? batch.budget.cost };
  const variables = variablesNow(store);
  const { maxConcurrentRuns } = readHomeSettings(store.home);
  return store.commit(() => {
    if (isSpent(store, { id, budget }))
      throw new BelayError("over-budget", "The batch's budget is spent.", "give it a larger one.", {
        option: budget.cost === null ? "maxTokens" : "maxCost",
      });
    updateBatch(store, id, { budget, variables, stopped: null, endedAt: null });
    touchBatch(store, id);
    return membersOf(store, id).flatMap(({ taskId }) => {
      const { course } = taskId ? getTask(store, taskId) : {};
      if (!taskId || !course) return [];
      const runs = runsOf(store, taskId);
      const wait = findWait(store, taskId);
      if (wait) putWait(store, { ...wait, variables, dueAt: new Date().toISOString() });
      for (const { id: run, manifest, admission, startedAt } of runs)
        if (manifest && admission && !startedAt)
          updateRun(store, run, { admission: admissionOf(manifest, maxConcurrentRuns) });
      const last = stepsAmong(runs).at(-1);
      const { unsent } = editingRuns(runs);
      // A first turn that was stopped in the queue goes back into it, and the rule plans its own turns again.
      if (!last && unsent[0]) updateRun(store, unsent[0].id, { endedAt: null });
      for (const run of unsent) if (run.endedAt && run.job.actor?.kind === "rule") dropRun(store, run);
      const standsStill = last && !isBusy(store, taskId) && (course.halt || last.awaitsRules);
      if (!last || (standsStill && (course.halt || last.stopRequested))) setCourse(store, taskId, course);
      else updateTask(store, taskId, { course: { ...course, variables } });
      if (!standsStill) return [];
      updateRun(store, last.id, { awaitsRules: 1 });
      return last.id;
    });
  });
}
