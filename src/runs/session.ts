import type { RunRecord } from "../store/runs.ts";
import type { TaskRecord } from "../store/tasks.ts";

export interface Continuation {
  operation: "resume" | "fork";
  /** Null if the id could not be stored, because it held a secret. */
  sessionId: string | null;
  hasHistory: boolean;
}

/** The conversation that the task's next turn goes on from, if there is one. */
export function continuationOf(task: TaskRecord, runs: RunRecord[]): Continuation | undefined {
  // An agent that refused a prompt for lack of sign-in did nothing with it.
  const prompted = runs.filter((run) => run.promptSent && run.outcome?.error?.code !== "sign-in-required");
  const last = prompted.at(-1);
  if (!last)
    return task.forkedSession ? { operation: "fork", sessionId: task.forkedSession, hasHistory: true } : undefined;
  const hasHistory = prompted.some(
    (run) =>
      run.sessionId === last.sessionId && (run.outcome?.state === "completed" || run.manifest?.session === "fork"),
  );
  return { operation: "resume", sessionId: last.sessionId, hasHistory };
}
