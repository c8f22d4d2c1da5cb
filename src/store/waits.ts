import type { Problem } from "../model/error.ts";
import { isAlive, type ProcessIdentity } from "../process/table.ts";
import { isIdle } from "./runs.ts";
import type { Store } from "./store.ts";

/** Tells whether a process has the same variables as another had. Their values are never stored. */
export interface Variables {
  mark: string;
  /** Those that were set. */
  names: string[];
}

/** A task that is to be looked at again, by a watcher with the right variables. */
export interface Wait {
  taskId: string;
  dueAt: string;
  /** How long this wait is. The next may be longer. */
  pauseMs: number;
  /** What went wrong, and may pass. Null for the usual pause between two looks at a pull request. */
  cause: Problem | null;
  /** The runtime that is at its usage limit. */
  runtime: string | null;
  variables: Variables;
}

export function findWait(store: Store, taskId: string): Wait | undefined {
  return store.get<Wait>("SELECT * FROM waits WHERE taskId = ?", taskId);
}

/** The first is due soonest. */
export function allWaits(store: Store): Wait[] {
  return store.all<Wait>("SELECT * FROM waits ORDER BY dueAt");
}

export function putWait(store: Store, wait: Wait): void {
  deleteWait(store, wait.taskId);
  store.insert("waits", wait);
}

export function deleteWait(store: Store, taskId: string): void {
  store.run("DELETE FROM waits WHERE taskId = ?", taskId);
}

/** Whether the task is idle, and no step of it has only been put off. */
export function isAtRest(store: Store, taskId: string): boolean {
  return isIdle(store, taskId) && !findWait(store, taskId)?.cause;
}

export function watcherOf(store: Store, mark: string): ProcessIdentity | undefined {
  return store.get<{ owner: ProcessIdentity }>("SELECT owner FROM watchers WHERE mark = ?", mark)?.owner;
}

export function isWatched(store: Store, { mark }: Variables): boolean {
  const owner = watcherOf(store, mark);
  return owner !== undefined && isAlive(owner);
}

export function setWatcher(store: Store, mark: string, owner: ProcessIdentity | null): void {
  store.run("DELETE FROM watchers WHERE mark = ?", mark);
  if (owner) store.insert("watchers", { mark, owner });
}
