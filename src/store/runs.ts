import type { RemoteTurn } from "../model/cluster.ts";
import type { Checkpoint } from "../model/evidence.ts";
import type { Job } from "../model/job.ts";
import type { LaunchManifest, TaskSettings } from "../model/manifest.ts";
import type { Place } from "../model/merge-queue.ts";
import type { Claims, Outcome, Purpose, Usage } from "../model/task.ts";
import { isAlive, type ProcessIdentity } from "../process/table.ts";
import { signal } from "../process/tree.ts";
import { eraseHeldInput } from "./held.ts";
import { IS_HELD } from "./holds.ts";
import type { Store } from "./store.ts";

export interface NewRun {
  id: string;
  taskId: string;
  job: Job;
  /** When its agent may start on this machine. This, the prompt and the manifest are null for a run without one. */
  admission: {
    /** Fewer agents than this must be running. */
    limit: number;
    /** Tells whether a process has the variables that the run was queued with. */
    variables: string;
    /** Those that were set, for a person to read. */
    names?: string[];
    /** The same for mirrors and tools' options, which may hold a secret. A run from an earlier version has none. */
    toolchains?: string;
    /** PATH and the like, which hold no secret and so can be kept for whoever starts it. */
    base: Record<string, string>;
  } | null;
  /** Redacted. */
  prompt: string | null;
  /** Redaction changed nothing, so the stored prompt may be sent again. */
  promptIsExact: 0 | 1;
  manifest: LaunchManifest | null;
  /** For a turn on a worker, which has no manifest until one has taken it. */
  remote?: RemoteTurn | null;
  /** For a queued run that should join the turn in progress. If that turn ends first, it is a run like any other. */
  steer?: "wanted" | "taken" | null;
}

export interface RunRecord extends NewRun, Usage {
  /** Rises whenever the run changes hands, which fences off the writes of the one before. */
  generation: number;
  /** The process that answers for the run: its launcher, then its supervisor, or whoever recovers it. */
  owner: ProcessIdentity | null;
  supervisorPid: number | null;
  /** The worker that took it. Such a run has no owner here, and lives by its lease. */
  worker: string | null;
  /** The worker on whose own queue this generation waits. */
  offeredTo: string | null;
  /** What the worker was given to start from. */
  sentTree: string | null;
  /** The number of that worker's latest write, by which a repeat is known. */
  lastWrite: number;
  sessionId: string | null;
  /** Set before the prompt leaves, so it means "may have been sent". */
  promptSent: 0 | 1;
  stopRequested: 0 | 1;
  /** Set when the turn ends, which is before the checks do. */
  outcome: Outcome | null;
  /** What the worktree held when it ended. */
  checkpoint: Checkpoint | null;
  /** The task's, as they were when it ended. */
  claims: Claims | null;
  /** For a merge that is ready to land. */
  place: Place | null;
  /** A later message took its place, so `retry` no longer sends it. */
  superseded: 0 | 1;
  /** It has ended, and the scheduler has yet to say what follows. */
  awaitsRules: 0 | 1;
  /** Null while queued, and for a run that never had its turn. */
  startedAt: string | null;
  endedAt: string | null;
}

/** What was asked of the run's turn, wherever that runs. */
export function turnOf({ remote, manifest }: NewRun): Pick<RemoteTurn, "attachments" | "session" | "resent"> | null {
  return remote ?? manifest;
}

/** Undefined for a run that needs none, or that the first release made without an agent. */
export function settingsOf({ remote, manifest, job }: NewRun): TaskSettings | undefined {
  return remote?.settings ?? manifest?.settings ?? job.settings;
}

/** The live run, or else the oldest queued one. */
export function nextRun(runs: RunRecord[]): RunRecord | undefined {
  return runs.find(({ endedAt }) => endedAt === null);
}

export function insertRun(store: Store, run: NewRun): void {
  store.insert("runs", run);
}

export function updateRun(store: Store, id: string, change: Partial<RunRecord>): void {
  store.update("runs", id, change);
}

/** Forgets a run that never started, with its message. */
export function dropRun(store: Store, run: { id: string; taskId: string }): void {
  deleteRun(store, run.id);
  eraseHeldInput(store, run);
}

export function deleteRun(store: Store, id: string): void {
  store.run("DELETE FROM runs WHERE id = ?", id);
}

/** The oldest queued run that waits to be steered in. */
export function nextSteer(store: Store, taskId: string): RunRecord | undefined {
  const sql =
    "SELECT * FROM runs WHERE taskId = ? AND steer = 'wanted' AND startedAt IS NULL AND endedAt IS NULL ORDER BY position";
  return store.get<RunRecord>(sql, taskId);
}

export function promptsIn(store: Store, sessionId: string): number {
  return store.all("SELECT 1 FROM runs WHERE sessionId = ? AND promptSent", sessionId).length;
}

export function findRun(store: Store, id: string): RunRecord | undefined {
  return store.get<RunRecord>("SELECT * FROM runs WHERE id = ?", id);
}

/** Oldest first. */
export function runsOf(store: Store, taskId: string): RunRecord[] {
  return store.all<RunRecord>("SELECT * FROM runs WHERE taskId = ? ORDER BY position", taskId);
}

export type LiveRun = Pick<
  RunRecord,
  "id" | "taskId" | "generation" | "owner" | "supervisorPid" | "worker" | "offeredTo" | "lastWrite" | "stopRequested"
>;

const BRIEF =
  "SELECT id, taskId, generation, owner, supervisorPid, worker, offeredTo, lastWrite, stopRequested FROM runs";
const LIVE = `${BRIEF} WHERE startedAt IS NOT NULL AND endedAt IS NULL`;

export function liveRuns(store: Store): LiveRun[] {
  return store.all<LiveRun>(LIVE);
}

export function liveRunOf(store: Store, taskId: string): LiveRun | undefined {
  return store.get<LiveRun>(`${LIVE} AND taskId = ?`, taskId);
}

/** A process that does not listen for it ignores it. */
export const NUDGE = "SIGURG";

/** Has the task's supervisor look for commands once this transaction is over. If that is lost, it looks a moment later. */
export function nudgeSupervisor(store: Store, taskId: string): void {
  const { owner, supervisorPid } = liveRunOf(store, taskId) ?? {};
  if (owner && supervisorPid) queueMicrotask(() => isAlive(owner) && signal(owner.pid, NUDGE));
}

/** Of a batch's agents that wait for a person, so many do not keep the others from starting. Each still takes memory. */
const MAX_UNCOUNTED = 16;

/** A run has none while a person decides on its plan, or on its prompt. */
export function countLiveAgents(store: Store): number {
  const asks = "EXISTS (SELECT 1 FROM requests WHERE runId = runs.id AND resolution IS NULL)";
  const hasPlanned = "outcome IS NOT NULL AND job ->> 'plan' IS NOT NULL";
  const agents = `${LIVE} AND admission IS NOT NULL AND NOT (${hasPlanned}) AND (promptSent OR NOT ${asks})`;
  const asleep = store.all(`${agents} AND ${asks} AND taskId IN (SELECT taskId FROM members)`).length;
  return store.all(agents).length - Math.min(asleep, MAX_UNCOUNTED);
}

export type QueuedRun = Pick<RunRecord, "id" | "taskId"> & { limit: number | null };

/** The next run of each task that waits for this machine, oldest first. In brief, since a batch may queue hundreds. */
export function queuedRuns(store: Store): QueuedRun[] {
  return store.all<QueuedRun>(
    `SELECT id, taskId, admission ->> 'limit' AS "limit" FROM runs AS run
     WHERE startedAt IS NULL AND endedAt IS NULL AND remote IS NULL
     AND NOT EXISTS (SELECT 1 FROM runs WHERE taskId = run.taskId AND endedAt IS NULL AND position < run.position)
     AND (SELECT after FROM tasks WHERE id = run.taskId) = '[]' ORDER BY position`,
  );
}

/** The remote runs that a worker has, or that wait for nothing but one. Oldest first. */
export function dueRemoteRuns(store: Store): LiveRun[] {
  return store.all<LiveRun>(
    `${BRIEF} AS run WHERE remote IS NOT NULL AND endedAt IS NULL AND NOT ${IS_HELD}
     AND NOT EXISTS (SELECT 1 FROM runs WHERE taskId = run.taskId AND endedAt IS NULL AND position < run.position)
     AND (SELECT after FROM tasks WHERE id = run.taskId) = '[]' ORDER BY position`,
  );
}

/** Whether the task has a live or queued run. */
export function isBusy(store: Store, taskId: string): boolean {
  return store.get("SELECT 1 FROM runs WHERE taskId = ? AND endedAt IS NULL", taskId) !== undefined;
}

/** Whether it has none, and the scheduler is not about to give it one. */
export function isIdle(store: Store, taskId: string): boolean {
  return !store.get("SELECT 1 FROM runs WHERE taskId = ? AND (endedAt IS NULL OR awaitsRules)", taskId);
}

/** Oldest first. */
export function runsAwaitingRules(store: Store): string[] {
  return store.all<RunRecord>("SELECT id FROM runs WHERE awaitsRules ORDER BY position").map(({ id }) => id);
}

const UNATTENDED: Purpose[] = ["edit", "check", "review", "merge", "pr"];

/** Whether the person may not know how the run ended: it went on by itself, and they did not stop it. */
export function isNews({ job, stopRequested }: RunRecord): boolean {
  return UNATTENDED.includes(job.purpose) && !stopRequested;
}

/** The runs that bring a task further along a course. After any other, a person is still at work. */
const STEPS: Purpose[] = ["edit", "check", "review", "update", "accept", "merge", "pr"];

export function stepsAmong(runs: RunRecord[]): RunRecord[] {
  return runs.filter(({ job, startedAt }) => startedAt !== null && STEPS.includes(job.purpose));
}
