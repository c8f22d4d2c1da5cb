import type { Actor } from "../model/actor.ts";
import { type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import type { RunPlan } from "../tasks/enqueue.ts";

/** A run that has ended, and that the rules have not seen yet. */
export interface Ended {
  store: Store;
  run: RunRecord;
  task: TaskRecord;
}

/** Says what follows a run, from the store alone. So any process can take over from one that was killed. */
export interface Rule {
  name: string;
  /** What it starts gets the variables of the process that applies it, so those must be the task's own. */
  needsVariables: boolean;
  /** Quick, and without side effects. It is asked again in the transaction that stores the plan. */
  isDue(ended: Ended): boolean;
  /**
   * It may probe an agent or read Git. It changes nothing, except by a run that it does itself, such as an update.
   * If it fails, the task gets that as a warning.
   */
  plan(ended: Ended, actor: Actor): Promise<RunPlan>;
}

/** Whether the run completed, and nobody has stopped it or asked for another since. */
export function isLastAndCompleted({ store, run }: Ended): boolean {
  const isLast = runsOf(store, run.taskId).findLast(({ startedAt, endedAt }) => startedAt || !endedAt)?.id === run.id;
  return isLast && run.outcome?.state === "completed" && !run.outcome.error && !run.stopRequested;
}
