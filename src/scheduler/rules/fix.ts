import { Failure } from "../../model/error.ts";
import { lastEntry } from "../../store/events.ts";
import { failedChecks } from "../../store/tasks.ts";
import { type Ended, isLastAndCompleted, type Rule } from "../rule.ts";

/** Failed checks go back to the agent, as many times in a row as the task allows. */
export const fix: Rule = {
  name: "fix",
  needsVariables: true,
  isDue(ended) {
    const { run, task } = ended;
    if (run.job.purpose !== "edit" || run.job.plan || run.job.fix >= task.settings.fix) return false;
    const failed = failedChecks(task, run.checkpoint?.tree).length > 0;
    return failed && isLastAndCompleted(ended) && checksFinished(ended);
  },
  async plan({ store, run, task }, actor) {
    const { planFollowUp } = await import("../../tasks/follow-up.ts");
    const round = run.job.purpose === "edit" ? run.job.fix + 1 : 1;
    return planFollowUp(store, task, "", { failedChecks: true, actor }, round).catch((error: unknown) => {
      throw Failure.after("The failed checks did not go back:", error);
    });
  },
};

/** A check that a crash cut off counts as failed, but gives the agent nothing to fix. */
function checksFinished({ store, run, task }: Ended): boolean {
  const last = lastEntry(store, run.id, ["checks.started", "check.finished", "checks.changed-tree", "evidence.failed"]);
  if (last?.kind === "check.finished") return last.payload.name === task.evidence.checks.at(-1)?.name;
  return last?.kind === "checks.changed-tree" ? !last.payload.rerun : last?.kind === "evidence.failed";
}
