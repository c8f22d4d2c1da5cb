import type { Actor } from "../../model/actor.ts";
import { agentOf } from "../../model/options.ts";
import { withoutPlaceholders } from "../../secrets/redactor.ts";
import { replaceMember } from "../../store/batches.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { addWarnings, endCourse, insertTask, type TaskRecord } from "../../store/tasks.ts";
import type { PlannedRun, RunPlan } from "../../tasks/enqueue.ts";
import { planFork } from "../../tasks/fork.ts";
import { editingRuns } from "../../tasks/history.ts";

/** A task keeps its runtime for life, so a fork with the other one takes its place in the batch, and gets its last prompt. */
export async function planTakeOver(store: Store, task: TaskRecord, runtime: string, actor: Actor): Promise<RunPlan> {
  const { id, title, course, batch } = task;
  const { prompt, job } = editingRuns(runsOf(store, id)).latest ?? {};
  const fork = await planFork(store, task, withoutPlaceholders(prompt ?? title), { ...agentOf(runtime), actor });
  return () => {
    insertTask(store, { ...fork.task, title, batch, course: course && { ...course, since: null } });
    replaceMember(store, id, fork.task.id);
    endCourse(store, id);
    addWarnings(store, id, [`At a usage limit, task ${fork.task.id} took this over.`]);
    // Its rounds go on counting, and a stranger's words still need their approval.
    const { run } = fork.turn as PlannedRun;
    return [{ ...fork.turn, run: { ...run, job: { ...(job ?? run.job), actor } } }];
  };
}
