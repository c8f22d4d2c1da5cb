// Where a task's files are in the home.
import { join } from "node:path";
import type { Store } from "./store.ts";
import type { TaskRecord } from "./tasks.ts";

export function worktreePath(store: Store, taskId: string): string {
  return join(store.home, "worktrees", taskId);
}

/** A disposable checkout of some other tree, while the task's live run tries it. */
export function trialPath(store: Store, taskId: string): string {
  return worktreePath(store, `${taskId}-trial`);
}

/** Belay's own files for a task, which are kept out of its worktree. */
export function privatePath(store: Store, taskId: string): string {
  return join(store.home, "tasks", taskId);
}

/** Files that last only as long as the task's live run. */
export function scratchPath(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "scratch");
}

/** The filtered copy of a repository from which a recipe is drafted. */
export function extractPath(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "evidence");
}

/** What package managers download for the task. */
export function cachePath(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "cache");
}

/** The folders in which this task's agent, or that of another, can write. */
export function agentFolders(store: Store, { settings: { sandbox } }: Pick<TaskRecord, "settings">): string[] {
  const opened = sandbox ? [...sandbox.statePaths, ...sandbox.writePaths] : [];
  return [worktreePath(store, ""), privatePath(store, ""), ...opened];
}
