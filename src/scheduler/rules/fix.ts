import { Failure } from "../../model/error.ts";
import { failedChecks } from "../../store/tasks.ts";
import { checksFinished } from "../../tasks/feedback.ts";
import { isLastAndCompleted, type Rule } from "../rule.ts";

/** Failed checks go back to the agent, as many times in a row as the task allows. */
export const fix: Rule = {
  name: "fix",
  needsVariables: true,
  isDue(ended) {
    const { run, task } = ended;
    if (run.job.purpose !== "edit" || run.job.plan || run.job.fix >= task.settings.fix) return false;
    const failed = failedChecks(task, run.checkpoint?.tree).length > 0;
    return failed && isLastAndCompleted(ended) && checksFinished(ended.store, task);
  },
  async plan({ store, run, task }, actor) {
    const { planFollowUp } = await import("../../tasks/follow-up.ts");
    const round = run.job.purpose === "edit" ? run.job.fix + 1 : 1;
    return planFollowUp(store, task, "", { failedChecks: true, actor }, round).catch((error: unknown) => {
      throw Failure.after("The failed checks did not go back:", error);
    });
  },
};
