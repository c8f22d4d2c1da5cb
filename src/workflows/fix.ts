import { toProblem } from "../model/error.ts";
import type { Job } from "../model/job.ts";
import type { Ending } from "../runs/supervise.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { addWarnings, getTask } from "../store/tasks.ts";
import { sendFollowUp } from "../tasks/follow-up.ts";
import { editingRuns, redactorOf } from "../tasks/history.ts";

/** Queues the next fix behind the run that is ending, so that the task is never seen idle between the two. */
export async function returnFailedChecks(
  store: Store,
  taskId: string,
  job: Job,
  { outcome, tree }: Ending,
): Promise<void> {
  const task = getTask(store, taskId);
  if (job.purpose !== "edit" || job.fix >= task.settings.fix) return;
  const failed = task.evidence.checks.some((check) => check.status === "failed" && check.tree === tree);
  // A person's own follow-up goes first, and its checks can be returned in their turn.
  const followed = editingRuns(runsOf(store, taskId)).unsent.some(({ endedAt }) => endedAt === null);
  if (outcome.state !== "completed" || outcome.error || !failed || followed) return;
  try {
    await sendFollowUp(store, task, "", { failedChecks: true }, job.fix + 1);
  } catch (error) {
    const warning = redactorOf(store, taskId).text(`The failed checks did not go back: ${toProblem(error).message}`);
    store.commit(() => addWarnings(store, taskId, [warning]));
  }
}
