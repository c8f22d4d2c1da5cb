import type { Outcome } from "../model/task.ts";
import { removeFolder } from "../process/remove.ts";
import { identify } from "../process/table.ts";
import { checksOf, saveCheck } from "../store/checks.ts";
import { appendEvents } from "../store/events.ts";
import { eraseHeldInput } from "../store/held.ts";
import { forgetTrials } from "../store/probes.ts";
import { cancelRequests, dropUntakenResolutions } from "../store/requests.ts";
import { deleteRun, type LiveRun, liveRunOf, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { scratchPath } from "../store/tasks.ts";

// Each function here is one step of a transaction that its caller holds.

/** The right to write for a run, for as long as its generation stands. */
export type Claim = Pick<LiveRun, "id" | "taskId" | "generation">;

export function holds(store: Store, claim: Claim): LiveRun | undefined {
  const live = liveRunOf(store, claim.taskId);
  return live?.id === claim.id && live.generation === claim.generation ? live : undefined;
}

/** Makes this process answer for the run, which fences off whoever did before. */
export function takeOver(store: Store, { id, taskId, generation }: Claim): Claim {
  updateRun(store, id, { generation: generation + 1, owner: identify(process.pid), supervisorPid: null });
  return { id, taskId, generation: generation + 1 };
}

/** Starts the task's oldest queued run, unless one is live. The caller must `dispatch` it after the transaction. */
export function claimNext(store: Store, taskId: string): Claim | undefined {
  const next = runsOf(store, taskId).find(({ endedAt }) => endedAt === null);
  if (!next || liveRunOf(store, taskId)) return undefined;
  updateRun(store, next.id, { startedAt: new Date().toISOString() });
  appendEvents(store, next, [
    { kind: "run.started", payload: { prompt: next.prompt, launchDigest: next.manifest?.digest ?? null } },
  ]);
  return takeOver(store, next);
}

/** The one way in which a run ends. Returns the claim on the next run, if that may start. */
export function settleRun(store: Store, claim: Claim, outcome: Outcome, tree: string | null): Claim | undefined {
  const live = holds(store, claim);
  if (!live) return undefined;
  const { id, taskId } = claim;
  const endedAt = new Date().toISOString();
  cancelRequests(store, taskId, "the run ended");
  dropUntakenResolutions(store, id);
  removeFolder(scratchPath(store, taskId));
  if (outcome.error?.code === "sandbox-failed") forgetTrials(store);
  for (const run of runsOf(store, taskId)) if (run.steer === "taken") dropSteer(store, run);
  for (const check of checksOf(store, taskId)) {
    if (check.status === "running") saveCheck(store, taskId, { ...check, status: "failed" });
  }
  updateRun(store, id, { outcome, tree, endedAt, owner: null, supervisorPid: null });
  appendEvents(store, claim, [{ kind: "run.ended", payload: { ...outcome, tree } }]);
  // Whoever recovers a run is some other command, whose environment must not start an agent.
  if (outcome.state === "completed" && !outcome.error && !live.stopRequested && live.supervisorPid !== null)
    return claimNext(store, taskId);

  // Follow-ups were written for a turn that would complete. They are kept, and only `retry` sends them.
  for (const queued of runsOf(store, taskId)) if (queued.endedAt === null) updateRun(store, queued.id, { endedAt });
  return undefined;
}

/** A steer that was sent, or may have been, is in its turn's journal and must never become a run. */
export function dropSteer(store: Store, steer: { id: string; taskId: string }): void {
  deleteRun(store, steer.id);
  eraseHeldInput(store, steer);
}

/** Asks the task's live run, if it has one, to stop. */
export function requestStop(store: Store, taskId: string): void {
  const live = liveRunOf(store, taskId);
  if (live && !live.stopRequested) {
    updateRun(store, live.id, { stopRequested: 1 });
    appendEvents(store, live, [{ kind: "run.stop-requested", payload: {} }]);
    cancelRequests(store, taskId, "the run was stopped");
  }
}
