import { BelayError } from "../model/error.ts";
import { liveRunOf, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";

/** The latest editing run that has had its turn, and the follow-ups behind it that have not. */
export function editingRuns(runs: RunRecord[]): { latest: RunRecord | undefined; unsent: RunRecord[] } {
  const edits = runs.filter(({ purpose }) => purpose === "edit");
  const at = edits.findLastIndex(({ startedAt }) => startedAt !== null);
  return { latest: edits[at], unsent: edits.slice(at + 1) };
}

export function requireIdle(store: Store, taskId: string): void {
  if (!liveRunOf(store, taskId)) return;
  const hint = `wait for it with \`belay wait ${taskId}\`, or end it with \`belay stop ${taskId}\`.`;
  throw new BelayError("task-busy", `Task ${taskId} has a run in progress.`, hint);
}

export function requireNotRemoving(store: Store, taskId: string): void {
  if (!getTask(store, taskId).removing) return;
  throw new BelayError(
    "task-removed",
    `Task ${taskId} is being removed.`,
    `if that was cut off, run \`belay rm ${taskId}\` again.`,
  );
}
