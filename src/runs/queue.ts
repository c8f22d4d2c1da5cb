import type { Actor } from "../model/actor.ts";
import type { Problem } from "../model/error.ts";
import type { Checkpoint } from "../model/evidence.ts";
import { isPlan } from "../model/job.ts";
import { forTask, step } from "../model/step.ts";
import type { Outcome } from "../model/task.ts";
import { removeFolder } from "../process/remove.ts";
import { identify } from "../process/table.ts";
import { appendEvents, lastEntry } from "../store/events.ts";
import { scratchPath } from "../store/paths.ts";
import { forgetTrials } from "../store/probes.ts";
import { cancelRequests, dropUntakenResolutions, planOf } from "../store/requests.ts";
import {
  dropRun,
  findRun,
  type LiveRun,
  liveRunOf,
  nextRun,
  nudgeSupervisor,
  type RunRecord,
  runsOf,
  updateRun,
} from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { moveBase, ownedBy } from "../store/tasks.ts";
import { mayStart, startable } from "./admission.ts";
import { record } from "./apply-entry.ts";
import { isStopped } from "./outcome.ts";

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

/** Starts the task's oldest queued run, if it may start. The caller must `dispatch` it after the transaction. */
export function claimNext(store: Store, taskId: string): Claim | undefined {
  const next = nextRun(runsOf(store, taskId));
  if (!next || !mayStart(store, next)) return undefined;
  beginRun(store, next);
  return takeOver(store, next);
}

export function beginRun(store: Store, run: RunRecord): void {
  updateRun(store, run.id, { startedAt: new Date().toISOString() });
  const { purpose, actor } = run.job;
  const payload = {
    purpose,
    prompt: run.prompt,
    launchDigest: run.manifest?.digest ?? null,
    actor,
    ...(run.job.purpose === "edit" && run.job.composed && { composed: true as const }),
  };
  appendEvents(store, run, [{ kind: "run.started", payload }]);
}

/** Starts the queued runs of all tasks that this process may start, oldest first. `own` is the task that it ran. */
export function claimWaiting(store: Store, own?: string): Claim[] {
  return startable(store, own).flatMap(({ taskId }) => claimNext(store, taskId) ?? []);
}

/** The one way in which a run ends. The scheduler then says what follows. */
export function settleRun(store: Store, claim: Claim, ending: Outcome, checkpoint: Checkpoint | null): void {
  const live = holds(store, claim);
  if (!live) return;
  const { id, taskId } = claim;
  const { job } = findRun(store, id) as RunRecord;
  const error = ending.error ?? (isPlan(job) && !live.stopRequested ? whyUndecided(store, claim) : null);
  const outcome = error?.next ? { ...ending, error: { ...error, next: forTask(error.next, taskId) } } : ending;
  const endedAt = new Date().toISOString();
  cancelRequests(store, taskId, "the run ended");
  dropUntakenResolutions(store, id);
  removeFolder(scratchPath(store, taskId));
  if (outcome.error?.code === "sandbox-failed") forgetTrials(store);
  // A steer that was sent, or may have been, is in its turn's journal and must never become a run.
  for (const run of runsOf(store, taskId)) if (run.steer === "taken") dropRun(store, run);
  if (checkpoint && outcome.error?.code !== "not-applied") moveBase(store, taskId, checkpoint.baseCommit);
  updateRun(store, id, { outcome, checkpoint, endedAt, owner: null, supervisorPid: null, awaitsRules: 1 });
  if (job.purpose === "review" && job.earlier !== undefined && isStopped(outcome))
    record(store, claim, [{ kind: "review.stopped", payload: { earlier: job.earlier } }]);
  if (lastEntry(store, id, ["delivery.updated"])?.payload.state === "merged")
    for (const preview of ownedBy(store, taskId)) requestStop(store, preview.id, { kind: "rule", name: "merge" });
  record(store, claim, [{ kind: "run.ended", payload: { ...outcome, tree: checkpoint?.tree ?? null } }]);
  // Follow-ups were written for a turn that would complete, and one that had to be recovered needs a look first.
  // After a plan, they would edit what nobody has approved.
  const recovered = live.supervisorPid === null && live.worker === null;
  if (outcome.state !== "completed" || outcome.error || live.stopRequested || recovered || isPlan(job))
    holdBack(store, taskId);
}

/** A plan's request can expire, or end with its supervisor. */
function whyUndecided(store: Store, run: Claim): Problem | null {
  const status = planOf(store, run)?.status;
  if (status === "approved" || status === "rejected") return null;
  const hint = "read it in the conversation, and say in a follow-up what to do.";
  return { code: "plan-undecided", message: "Nobody decided on the plan.", hint, next: step("send", run.taskId) };
}

/** Queued messages are kept, until a person sends or drops them. */
export function holdBack(store: Store, taskId: string): void {
  for (const run of runsOf(store, taskId).filter(({ endedAt }) => endedAt === null)) {
    if (run.job.purpose === "edit") updateRun(store, run.id, { endedAt: new Date().toISOString() });
    else dropRun(store, run);
  }
}

/** Asks the task's live run to stop, and takes its others out of the queue. No rule starts another. */
export function requestStop(store: Store, taskId: string, actor: Actor): void {
  const live = liveRunOf(store, taskId);
  for (const { id, awaitsRules } of runsOf(store, taskId)) if (awaitsRules) updateRun(store, id, { stopRequested: 1 });
  if (!live) holdBack(store, taskId);
  else if (!live.stopRequested) {
    updateRun(store, live.id, { stopRequested: 1 });
    appendEvents(store, live, [{ kind: "run.stop-requested", payload: { actor } }]);
    cancelRequests(store, taskId, "the run was stopped");
    nudgeSupervisor(store, taskId);
  }
}
