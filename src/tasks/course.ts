// Setting, halting and ending a task's course. Call each of these inside a transaction.

import { readHomeSettings } from "../config/home-settings.ts";
import type { CourseRecord } from "../model/course.ts";
import type { Problem } from "../model/error.ts";
import { notifyOfHalt } from "../runs/notify.ts";
import { variablesNow } from "../runs/variables.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, updateTask } from "../store/tasks.ts";
import { findWait, putWait } from "../store/waits.ts";

/** For a person's order, from which the rounds count anew. */
export function setCourse(store: Store, id: string, course: CourseRecord): void {
  updateTask(store, id, { course: { ...course, halt: null, since: runsOf(store, id).at(-1)?.id ?? null } });
}

/** Null takes the halt away. A person is told of each once. */
export function setHalt(store: Store, id: string, halt: Problem | null): void {
  const task = getTask(store, id);
  if (!task.course || task.course.halt?.message === halt?.message) return;
  updateTask(store, id, { course: { ...task.course, halt } });
  if (halt) notifyOfHalt(store, task, halt);
}

/** Has a pull request that is followed looked at after the shortest pause. `afresh` gives its watcher this process's variables. */
export function lookSoon(store: Store, taskId: string, afresh = false): void {
  if (!getTask(store, taskId).course?.follow) return;
  const pauseMs = readHomeSettings(store.home).timeouts.poll;
  const variables = (!afresh && findWait(store, taskId)?.variables) || variablesNow(store, taskId);
  const dueAt = new Date(Date.now() + (afresh ? 0 : pauseMs)).toISOString();
  putWait(store, { taskId, dueAt, pauseMs, variables, cause: null, runtime: null });
}
