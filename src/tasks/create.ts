import { unpinTrees } from "../git/pins.ts";
import { newId } from "../model/id.ts";
import { removeFolder } from "../process/remove.ts";
import { dispatch } from "../runs/dispatch.ts";
import { claimNext } from "../runs/queue.ts";
import type { Standby } from "../runs/standby.ts";
import { provideWorktree } from "../runs/workspace.ts";
import type { Store } from "../store/store.ts";
import { deleteTask, hasTask, insertTask, privatePath, type TaskRecord } from "../store/tasks.ts";
import { branchFor } from "./prompt.ts";
import { enqueueTurn, type PlannedTurn } from "./turns.ts";

/** The fields that make a task a new one. */
export function newIdentity(
  store: Store,
  title: string,
): Pick<
  TaskRecord,
  "id" | "title" | "branch" | "worktree" | "setupTree" | "controls" | "controlsRevision" | "removing"
> {
  const id = newId(6);
  if (hasTask(store, id)) return newIdentity(store, title);
  return {
    id,
    title,
    branch: branchFor(id, title),
    worktree: null,
    setupTree: null,
    controls: null,
    controlsRevision: 0,
    removing: 0,
  };
}

/** The record comes before the worktree, so that whatever a crash leaves belongs to a task that can be removed. */
export async function createTask(
  store: Store,
  task: TaskRecord,
  firstTurn?: PlannedTurn,
  standby?: Standby,
): Promise<void> {
  const claim = store.commit(() => {
    insertTask(store, task);
    if (firstTurn) enqueueTurn(store, firstTurn);
    return claimNext(store, task.id);
  });
  try {
    await provideWorktree(store, task);
  } catch (error) {
    await forgetTask(store, task);
    throw error;
  }
  await dispatch(store, claim, standby);
}

/** Drops every record of a task whose worktree is gone. */
export async function forgetTask(store: Store, task: TaskRecord): Promise<void> {
  await unpinTrees(task.repository, task.id);
  removeFolder(privatePath(store, task.id));
  store.commit(() => deleteTask(store, task.id));
}
