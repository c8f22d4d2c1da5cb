// Setting, halting and ending a task's course. Call each of these inside a transaction.

import { readHomeSettings } from "../config/home-settings.ts";
import type { CourseRecord } from "../model/course-record.ts";
import type { Problem } from "../model/error.ts";
import { notifyOfHalt } from "../runs/notify.ts";
import { variablesNow } from "../runs/variables.ts";
import { touchBatch } from "../store/batches.ts";
import { isBusy, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { endCourse, getTask, updateTask } from "../store/tasks.ts";
import { deleteWait, findWait, putWait } from "../store/waits.ts";

/** For a person's order, from which the rounds count anew. */
export function setCourse(store: Store, id: string, course: CourseRecord): void {
  updateTask(store, id, {
    course: { ...course, halt: null, variables: variablesNow(store), since: runsOf(store, id).at(-1)?.id ?? null },
  });
}

/** Null takes the halt away. A person is told of each once. */
export function setHalt(store: Store, id: string, halt: Problem | null): void {
  const task = getTask(store, id);
  if (!task.course || task.course.halt?.message === halt?.message) return;
  updateTask(store, id, { course: { ...task.course, halt } });
  touchBatch(store, task.batch);
  if (halt) notifyOfHalt(store, task, halt);
}

/** Has a pull request that is followed looked at after the shortest pause. `afresh` gives its watcher this process's variables. */
export function lookSoon(store: Store, taskId: string, afresh = false): void {
  if (!getTask(store, taskId).course?.follow) return;
  const pauseMs = readHomeSettings(store.home).timeouts.poll;
  const variables = (!afresh && findWait(store, taskId)?.variables) || variablesNow(store);
  const dueAt = new Date(Date.now() + (afresh ? 0 : pauseMs)).toISOString();
  putWait(store, { taskId, dueAt, pauseMs, variables, cause: null, runtime: null });
}

/** After a stop, nothing lands unasked. A task of a batch keeps its course, and goes on once a person has run it again. */
export function stopCourse(store: Store, id: string): void {
  const { batch, course } = getTask(store, id);
  if (!batch || course?.follow) endCourse(store, id);
  else if (findWait(store, id) || isBusy(store, id))
    setHalt(store, id, {
      code: "stopped",
      message: "It was stopped.",
      hint: "resume its batch, or go on with it yourself.",
    });
  deleteWait(store, id);
  touchBatch(store, batch);
}
