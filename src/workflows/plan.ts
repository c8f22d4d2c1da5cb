import { BelayError } from "../model/error.ts";
import { isObject } from "../model/json.ts";
import type { Outcome } from "../model/task.ts";
import { readOnlyTurn } from "../runs/read-only.ts";
import { prepareWorktree } from "../runs/steps.ts";
import type { Supervised } from "../runs/supervise.ts";

const MAX_PLAN = 256 * 1024;

/** A turn that changes nothing, whose reply then waits for a person. A rule says what follows their decision. */
export async function proposePlan(run: Supervised): Promise<Outcome> {
  let proposed: string | undefined;
  await prepareWorktree(run);
  const outcome = await readOnlyTurn(run, {
    onPlanning(request) {
      const input = request.kind === "approval" && request.action.toolKind === "switch_mode" && request.action.input;
      if (isObject(input) && typeof input.plan === "string") proposed = input.plan;
    },
    // In its own plan mode, an agent ends by asking to leave that mode. That is rejected, and is no failure.
    judge: async (ended) =>
      proposed && ended.error?.code === "ended-by-rejection" ? { ...ended, state: "completed", error: null } : ended,
  });
  if (outcome.state !== "completed") return outcome;
  const plan = (proposed ?? (await run.port.reply())).trim();
  if (plan === "") throw new BelayError("turn-cut-short", "The agent proposed no plan.", "ask for one again.");
  await run.journal.flush();
  await run.port.home?.startWaiting();
  await run.turn?.askPerson(
    { title: "Build this plan?", plan: run.redactor.text(plan).slice(0, MAX_PLAN).toWellFormed() },
    { yes: "Build it", no: "Send it back" },
  );
  return outcome;
}
