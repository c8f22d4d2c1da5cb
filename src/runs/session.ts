import { BelayError } from "../model/error.ts";
import { promptsIn, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";

export interface Continuation {
  operation: "resume" | "fork";
  /** Null if the id could not be stored, because it held a secret. */
  sessionId: string | null;
  /** The runs that the conversation consists of, if all were cut off. Null if the agent has had a whole turn. */
  cutOff: RunRecord[] | null;
  cost: number;
  /** The worker that holds it, or null for this machine. */
  worker: string | null;
}

/** Whether it is a turn whose prompt the agent has had. One that refused it for lack of sign-in did nothing with it. */
export function reachedAgent({ job, promptSent, outcome }: RunRecord): boolean {
  return job.purpose === "edit" && Boolean(promptSent) && outcome?.error?.code !== "sign-in-required";
}

/** The conversation that the task's next turn goes on from, if there is one. */
export function continuationOf(task: TaskRecord, runs: RunRecord[]): Continuation | undefined {
  const prompted = runs.filter(reachedAgent);
  const last = prompted.at(-1);
  if (!last) {
    if (!task.forkedFrom) return undefined;
    const { sessionId, worker } = task.forkedFrom;
    return { operation: "fork", sessionId, cutOff: null, cost: 0, worker };
  }
  const inSession = prompted.filter(({ sessionId, worker }) => sessionId === last.sessionId && worker === last.worker);
  const conversation = prompted.slice(
    Math.max(
      0,
      prompted.findLastIndex(({ manifest }) => manifest?.session !== "resume"),
    ),
  );
  // An agent that gave a turn any ending but a cancel has it in its history.
  const hasHistory = conversation.some(
    ({ outcome, manifest }) => (outcome?.stopReason && outcome.state !== "interrupted") || manifest?.session === "fork",
  );
  const cost = inSession.reduce((sum, run) => sum + (run.cost?.amount ?? 0), 0);
  const { sessionId, worker } = last;
  return { operation: "resume", sessionId, cutOff: hasHistory ? null : conversation, cost, worker };
}

/** A conversation is branched at the fork's first turn, and must not bring turns whose files the fork lacks. */
export function requireParentUnchanged(store: Store, { forkedFrom }: TaskRecord): void {
  if (!forkedFrom || promptsIn(store, forkedFrom.sessionId) <= forkedFrom.prompts) return;
  const message = "The task that this one was forked from has had more turns since.";
  throw new BelayError("fork-outdated", message, "fork it again, or go on in a new session.", { option: "newSession" });
}
