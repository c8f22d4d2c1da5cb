import { Failure } from "../../model/error.ts";
import { isPlan } from "../../model/job.ts";
import type { Resolution } from "../../model/request.ts";
import { planOf } from "../../store/requests.ts";
import type { Ended, Rule } from "../rule.ts";
import { isLastAndCompleted } from "../rule.ts";

const BUILD = "The user approved your plan. The read-only turn is over, so build it now.";

/** An approved plan is built, and one that was sent back with a reason is proposed again. */
export const afterPlan: Rule = {
  name: "plan",
  needsVariables: true,
  isDue: (ended) => decisionOn(ended) !== undefined,
  async plan(ended, actor) {
    const { planFollowUp } = await import("../../tasks/follow-up.ts");
    const { status, reason } = decisionOn(ended) ?? {};
    const plan = status !== "approved";
    const prompt = plan ? `The user sent your plan back, and said:\n\n${reason}\n\nPropose it again, whole.` : BUILD;
    return planFollowUp(ended.store, ended.task, prompt, { plan, actor }).catch((error: unknown) => {
      throw Failure.after("The decision on the plan did not reach the agent:", error);
    });
  },
};

function decisionOn(ended: Ended): Resolution | undefined {
  const { store, run } = ended;
  if (!isPlan(run.job) || !isLastAndCompleted(ended)) return undefined;
  const resolution = planOf(store, run)?.resolution;
  return resolution?.status === "approved" || (resolution?.status === "rejected" && resolution.reason)
    ? resolution
    : undefined;
}
