// Work that belongs to no task still gets a task's record, and with it the queue, the journal and recovery.

import { during } from "../diagnostics/progress.ts";
import { ACTIVITIES, activityAfter } from "../model/activity.ts";
import type { Caller } from "../model/actor.ts";
import type { Outcome } from "../model/task.ts";
import type { TaskKind } from "../model/task-kinds.ts";
import { lastEntry, readReply } from "../store/events.ts";
import { findRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { createTask, newTask } from "../tasks/create.ts";
import type { PlannedRun } from "../tasks/enqueue.ts";
import { finishOrStop } from "../tasks/stop.ts";

/** A disposable checkout of a commit, with the runtime, repository and sandbox of `like`. */
export function asideLike(
  store: Store,
  like: TaskRecord,
  own: { kind: TaskKind; baseCommit: string } & Partial<TaskRecord>,
): TaskRecord {
  const { title, runtime, repository, settings } = { ...like, ...own };
  return newTask(store, {
    title,
    runtime,
    repository,
    target: null,
    ...own,
    settings: { ...settings, setup: null, warm: undefined, checks: [] },
  });
}

/** Runs one turn to its end. If the caller's signal aborts, the turn is stopped. */
export async function askAside(
  store: Store,
  task: TaskRecord,
  turn: PlannedRun,
  caller: Caller,
): Promise<{ outcome: Outcome | null; reply: string }> {
  await createTask(store, task, turn);
  await finishAside(store, { id: turn.run.id, taskId: task.id }, caller);
  return { outcome: findRun(store, turn.run.id)?.outcome ?? null, reply: readReply(store, turn.run.id) };
}

/** Nobody follows such a run's journal, so the wait for it says what it is doing. */
export function finishAside(store: Store, run: { id: string; taskId: string }, caller: Caller): Promise<void> {
  const activity = (): string => {
    const latest = lastEntry(store, run.id, ACTIVITIES);
    return (latest && activityAfter(latest)) ?? "Waiting in the queue";
  };
  return during(activity, () => finishOrStop(store, run.taskId, caller));
}
