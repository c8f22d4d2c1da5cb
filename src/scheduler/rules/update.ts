import { Failure, toProblem } from "../../model/error.ts";
import { step } from "../../model/step.ts";
import { lastEntry } from "../../store/events.ts";
import { planOnlyJob } from "../../tasks/enqueue.ts";
import { describeConflicts } from "../../tasks/feedback.ts";
import { projectSettings } from "../../tasks/project-settings.ts";
import { type Ended, isLastAndCompleted, type Rule } from "../rule.ts";

/** After an update, conflicts go to the agent. Without any, the checks run. */
export const afterUpdate: Rule = {
  name: "update",
  needsVariables: true,
  isDue: (ended) => ended.run.job.purpose === "update" && isLastAndCompleted(ended),
  async plan(ended, actor) {
    const { store, task } = ended;
    const conflicts = conflictsOf(ended);
    if (conflicts.length === 0) {
      const hasChecks = projectSettings(task).taken.checks.length > 0;
      return hasChecks ? planOnlyJob(store, task.id, { purpose: "check", prove: false }, actor) : () => [];
    }
    const { planFollowUp } = await import("../../tasks/follow-up.ts");
    return planFollowUp(store, task, describeConflicts(conflicts), { actor }).catch((cause: unknown) => {
      const message = `The update left conflicts in ${conflicts.join(", ")}, and the agent could not be asked to resolve them.`;
      const hint = "resolve them yourself, ask the agent in a follow-up, or undo the update.";
      const next = step("rewind", task.id, { run: "undo" });
      throw new Failure("update-conflicts", `${message} ${toProblem(cause).message}`, hint, { next, cause });
    });
  },
};

function conflictsOf({ store, run }: Ended): string[] {
  return lastEntry(store, run.id, ["tree.restored"])?.payload.conflicts ?? [];
}
