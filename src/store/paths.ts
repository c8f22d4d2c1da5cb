// Where a task's files are.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isAccessible } from "../process/paths.ts";
import type { Store } from "./store.ts";
import type { TaskRecord } from "./tasks.ts";

/**
 * Many tools skip or refuse a path with a part that starts with a dot. So for such a home the worktrees are beside its
 * first such part: those of `~/.belay` are in `~/belay-worktrees`.
 */
export function worktreesFolder(home: string): string {
  const at = home.indexOf("/.");
  const parent = home.slice(0, at) || "/";
  if (at < 0 || !isAccessible(parent, "write")) return join(home, "worktrees");
  return join(parent, `${home.slice(at).split(/\/\.*/).filter(Boolean).join("-")}-worktrees`);
}

/** All that is Belay's own, which no sandbox shows. */
export function ownFolders(home: string): string[] {
  return [home, worktreesFolder(home)];
}

/** One that the first release made is inside the home, and stays there: its agent's sessions name that path. */
export function worktreePath({ home }: Store, taskId: string): string {
  const inHome = join(home, "worktrees", taskId);
  return existsSync(inHome) ? inHome : join(worktreesFolder(home), taskId);
}

/** A disposable checkout, in which the task's live run has setup, checks or hooks. */
export function checkoutPath({ home }: Store, taskId: string): string {
  return join(worktreesFolder(home), `${taskId}-trial`);
}

/** Belay's own files for a task, which are kept out of its worktree. */
export function privatePath(store: Store, taskId: string): string {
  return join(store.home, "tasks", taskId);
}

/** The Git objects of a task, or of a discussion's speakers. */
export function objectsPath(store: Store, id: string): string {
  return join(privatePath(store, id), "store", "objects");
}

/** Files that last only as long as the task's live run. */
export function scratchPath(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "scratch");
}

/** The filtered copy of a repository from which a recipe is drafted. */
export function extractPath(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "evidence");
}

/** What the task's agent and its own setup have installed. */
export function layersPath(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "layers");
}

/** The layers that the tasks of a repository share. */
export function shelvesPath({ home }: Store): string {
  return join(home, "layers");
}

/** The folders in which this task's agent, or that of another, can write. */
export function agentFolders(store: Store, { settings: { sandbox } }: Pick<TaskRecord, "settings">): string[] {
  const opened = sandbox ? [...sandbox.statePaths, ...sandbox.writePaths] : [];
  const worktrees = [worktreesFolder(store.home), join(store.home, "worktrees")];
  return [...worktrees, privatePath(store, ""), shelvesPath(store), ...opened];
}

/** Held by the one process that is planning what follows a run. */
export function rulesLock({ home }: Store): string {
  return join(home, "rules.lock");
}
