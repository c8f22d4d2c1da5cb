import type { LaunchManifest } from "../model/manifest.ts";
import type { Cost, Outcome } from "../model/task.ts";
import type { ProcessIdentity } from "../process/table.ts";
import type { Store } from "./store.ts";

export interface NewRun {
  id: string;
  taskId: string;
  /** A `check` run has no agent, prompt or manifest. */
  purpose: "edit" | "check";
  /** Redacted. */
  prompt: string | null;
  /** Redaction changed nothing, so the stored prompt may be sent again. */
  promptIsExact: 0 | 1;
  manifest: LaunchManifest | null;
}

export interface RunRecord extends NewRun {
  /** Rises whenever the run changes hands, which fences off the writes of the one before. */
  generation: number;
  /** The process that answers for the run: its launcher, then its supervisor, or whoever recovers it. */
  owner: ProcessIdentity | null;
  supervisorPid: number | null;
  sessionId: string | null;
  /** Set before the prompt leaves, so it means "may have been sent". */
  promptSent: 0 | 1;
  stopRequested: 0 | 1;
  /** Set when the turn ends, which is before the checks do. */
  outcome: Outcome | null;
  tree: string | null;
  cost: Cost | null;
  /** Null while queued, and for a run that never had its turn. */
  startedAt: string | null;
  endedAt: string | null;
}

export function insertRun(store: Store, run: NewRun): void {
  store.insert("runs", run);
}

export function updateRun(store: Store, id: string, change: Partial<RunRecord>): void {
  store.update("runs", id, change);
}

export function findRun(store: Store, id: string): RunRecord | undefined {
  return store.get<RunRecord>("SELECT * FROM runs WHERE id = ?", id);
}

/** Oldest first. */
export function runsOf(store: Store, taskId: string): RunRecord[] {
  return store.all<RunRecord>("SELECT * FROM runs WHERE taskId = ? ORDER BY position", taskId);
}

export type LiveRun = Pick<RunRecord, "id" | "taskId" | "generation" | "owner" | "stopRequested">;

const LIVE =
  "SELECT id, taskId, generation, owner, stopRequested FROM runs WHERE startedAt IS NOT NULL AND endedAt IS NULL";

export function liveRuns(store: Store): LiveRun[] {
  return store.all<LiveRun>(LIVE);
}

export function liveRunOf(store: Store, taskId: string): LiveRun | undefined {
  return store.get<LiveRun>(`${LIVE} AND taskId = ?`, taskId);
}
