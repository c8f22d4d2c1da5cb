// How operations find the task that they are about, and answer with it.

import { existsSync } from "node:fs";
import { BelayError, Failure } from "../model/error.ts";
import type { Task } from "../model/task.ts";
import { kindsWith, type TaskKind } from "../model/task-kinds.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { viewTask } from "../tasks/view.ts";

/** For the operations that take a design's id too. */
export const CONVERSATIONS = kindsWith("isConversation");

export async function lookUp(store: Store, reference: string, kinds: TaskKind[] = ["task"]): Promise<TaskRecord> {
  const task = await located(store, getTask(store, reference));
  if (kinds.includes(task.kind)) return task;
  throw new BelayError("wrong-kind", `${task.id} is a ${task.kind}, which this is not for.`, `name a ${kinds[0]}.`);
}

/** Follows a repository that has moved. */
export async function located(store: Store, task: TaskRecord): Promise<TaskRecord> {
  const isThere = existsSync(task.repository.path) && existsSync(task.repository.gitDir);
  return isThere ? task : (await import("../runs/mending.ts")).relocate(store, task);
}

export function showTask(store: Store, id: string): Promise<Task> {
  return viewTask(store, getTask(store, id), "whole");
}

/** Makes a change, lets the scheduler start what follows from it, and returns the task as it is then. */
export async function changeTask(
  store: Store,
  reference: string,
  change: (task: TaskRecord) => unknown,
  kinds?: TaskKind[],
): Promise<Task> {
  const task = await lookUp(store, reference, kinds);
  const runIds = (): string[] => runsOf(store, task.id).map(({ id }) => id);
  const earlier = runIds();
  await change(task);
  const [failure] = await schedule(
    store,
    runIds().filter((id) => !earlier.includes(id)),
  );
  if (failure) throw failure instanceof Failure ? failure : Failure.after("The task was changed.", failure);
  return showTask(store, task.id);
}
