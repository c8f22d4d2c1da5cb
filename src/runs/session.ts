import type { RunRecord } from "../store/runs.ts";
import type { TaskRecord } from "../store/tasks.ts";

export interface Continuation {
  operation: "resume" | "fork";
  /** Null if the id could not be stored, because it held a secret. */
  sessionId: string | null;
  hasHistory: boolean;
  cost: number;
}

/** The conversation that the task's next turn goes on from, if there is one. */
export function continuationOf(task: TaskRecord, runs: RunRecord[]): Continuation | undefined {
  // An agent that refused a prompt for lack of sign-in did nothing with it.
  const prompted = runs.filter((run) => run.promptSent && run.outcome?.error?.code !== "sign-in-required");
  const last = prompted.at(-1);
  if (!last)
    return task.forkedSession
      ? { operation: "fork", sessionId: task.forkedSession, hasHistory: true, cost: 0 }
      : undefined;
  const inSession = prompted.filter(({ sessionId }) => sessionId === last.sessionId);
  // An agent that gave a turn any ending but a cancel has it in its history.
  const hasHistory = inSession.some(
    ({ outcome, manifest }) => (outcome?.stopReason && outcome.state !== "interrupted") || manifest?.session === "fork",
  );
  const cost = inSession.reduce((sum, run) => sum + (run.cost?.amount ?? 0), 0);
  return { operation: "resume", sessionId: last.sessionId, hasHistory, cost };
}
