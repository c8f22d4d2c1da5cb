import type { ShellMark } from "../model/course-record.ts";
import type { Problem } from "../model/error.ts";
import { isAlive, type ProcessIdentity } from "../process/table.ts";
import { isIdle } from "./runs.ts";
import type { Store } from "./store.ts";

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
  variables: ShellMark;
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

/** Whether the task is idle, and no step of it has only been put off. One that has halted waits for a person instead. */
export function isAtRest(store: Store, taskId: string): boolean {
  const sql =
    "SELECT 1 FROM waits JOIN tasks ON id = taskId WHERE id = ? AND cause IS NOT NULL AND course ->> 'halt' IS NULL";
  return isIdle(store, taskId) && !store.get(sql, taskId);
}

/** A batch has a watcher too, because only a running process notices a supervisor that was killed. */
export function shellsToWatch(store: Store): ShellMark[] {
  const sql = "SELECT variables FROM waits UNION SELECT variables FROM batches WHERE endedAt IS NULL";
  return store.all<Pick<Wait, "variables">>(sql).map(({ variables }) => variables);
}

export function watcherOf(store: Store, shell: string): ProcessIdentity | undefined {
  return store.get<{ owner: ProcessIdentity }>("SELECT owner FROM watchers WHERE shell = ?", shell)?.owner;
}

export function isWatched(store: Store, { shell }: ShellMark): boolean {
  const owner = watcherOf(store, shell);
  return owner !== undefined && isAlive(owner);
}

export function setWatcher(store: Store, shell: string, owner: ProcessIdentity | null): void {
  store.run("DELETE FROM watchers WHERE shell = ?", shell);
  if (owner) store.insert("watchers", { shell, owner });
}
