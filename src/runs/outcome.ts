import { logError } from "../diagnostics/log.ts";
import { BelayError, type Problem, toProblem } from "../model/error.ts";
import type { ErrorCode } from "../model/error-codes.ts";
import { type Outcome, STOP_REASONS } from "../model/task.ts";
import type { TurnEnd } from "../runtimes/adapter.ts";
import { OVER_BUDGET } from "./budget.ts";

/** The reason with which a run's signal aborts when a person stops it. */
export const STOPPED = new BelayError("stopped", "The run was stopped.", "");

export const COMPLETED: Outcome = { state: "completed", stopReason: null, error: null };

/** After these, nobody knows what the agent did or is still doing. */
const ALWAYS_UNCERTAIN: ErrorCode[] = ["change-uncertain", "process-survived"];
/** These leave a prompt that was sent without its reply. */
const UNANSWERED: ErrorCode[] = ["agent-exited", "supervisor-lost", "worker-lost"];

/** How a run ends when something cut it short. */
export function outcomeOfError(error: unknown, promptSent: boolean): Outcome {
  if (error === STOPPED) return { state: "interrupted", stopReason: null, error: null };
  logError("the run", error);
  const problem = toProblem(error);
  if (problem.code === OVER_BUDGET) return { state: "interrupted", stopReason: null, error: problem };
  const uncertain = ALWAYS_UNCERTAIN.includes(problem.code) || (promptSent && UNANSWERED.includes(problem.code));
  if (!uncertain) return { state: "failed", stopReason: null, error: problem };
  const hint =
    "the agent may have done part of the work, and nothing is sent again unless you ask: look at what it did first.";
  return {
    state: "recovery-required",
    stopReason: null,
    error: promptSent ? { code: problem.code, message: problem.message, hint } : problem,
  };
}

/** How a run ends when the agent ended its turn by itself. `explain` adds what its log says. */
export function outcomeOfTurn(
  { state, stopReason }: TurnEnd,
  afterRejection: boolean,
  explain: (message: string) => string,
): Outcome {
  const because = (code: ErrorCode, message: string): Problem => ({ code, message, hint: "" });
  if (state === "completed") return { state, stopReason, error: null };
  if (state === "failed") {
    const message = STOP_REASONS.includes(stopReason)
      ? `The agent ended its turn with "${stopReason}".`
      : explain(`The agent ended its turn before its answer was complete, and gave no reason but "${stopReason}".`);
    return { state, stopReason, error: because("turn-cut-short", message) };
  }
  const error = afterRejection
    ? because("ended-by-rejection", "The agent ended its turn because its request was rejected.")
    : because("cancelled-by-agent", "The agent cancelled its own turn.");
  return { state, stopReason, error };
}

/** By a person, with nothing else gone wrong. */
export function isStopped({ state, error }: Outcome): boolean {
  return state === "interrupted" && error === null;
}
