import type { Repository } from "../git/repository.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Terms } from "../model/cluster.ts";
import type { Control } from "../model/control.ts";
import type { CourseRecord } from "../model/course-record.ts";
import type { Evidence } from "../model/evidence.ts";
import type { TaskSettings } from "../model/manifest.ts";
import type { IssueLink } from "../model/pull-request.ts";
import type { Claims, Task } from "../model/task.ts";
import type { TaskKind } from "../model/task-kinds.ts";
import { touchBatch } from "./batches.ts";
import { forgetAnswers } from "./calls.ts";
import { expandId } from "./lookup.ts";
import type { Store } from "./store.ts";

export interface TaskRecord {
  id: string;
  kind: TaskKind;
  /** The discussion that it speaks in, or the task or design that it serves. */
  owner: string | null;
  /** Of its preview or canvas, once it has had one. */
  port: number | null;
  title: string;
  /** A person chose the title. Otherwise it is the start of the prompt. */
  isTitled: 0 | 1;
  /** What its agent last said of the work that is not merged yet. */
  claims: Claims | null;
  issue: IssueLink | null;
  course: CourseRecord | null;
  /** The batch whose budget it counts against. */
  batch: string | null;
  /** For a task that starts from the work of others which is not merged: that commit, and what it has of each. */
  stack: { base: string; parents: { id: string; commit: string }[] } | null;
  /** The task that it was forked from. */
  parent: string | null;
  runtime: string;
  repository: Repository;
  /** Null for a disposable checkout. */
  branch: string | null;
  target: string | null;
  race: string | null;
  /** The tasks that are yet to be merged before it starts. */
  after: string[];
  /** The merges of those that it has waited for. */
  needs: string[];
  /** As it was when a run last ended. */
  baseCommit: string;
  /** What the worktree is filled with: the base commit, or for a fork the tree of its parent's work. */
  startTree: string;
  /** The session that a fork's first run branches from, and how many prompts it had had at the fork. */
  forkedFrom: { sessionId: string; prompts: number; directory: string; worker: string | null } | null;
  /** Null if its agents run on this machine. */
  remote: Terms | null;
  settings: TaskSettings;
  warnings: string[];
  /** Null until the worktree is complete. */
  worktree: Worktree | null;
  /** The workers on which setup has passed, with null for this machine. What it installs does not travel. */
  setupOn: (string | null)[];
  /** As the session last showed them. */
  controls: { sessionId: string | null; controls: Control[] } | null;
  controlsRevision: number;
  evidence: Evidence;
  /** What was asked in the tasks that this one was forked from. */
  inherited: string[];
  /** What the agent must be told on its next turn. */
  notes: string[];
  /** The worktree when it was last read. It places the task on the board, and no evidence is judged by it. */
  seen: {
    tree: string;
    changed: boolean;
    paths?: string[];
    /** All that a list shows of an archived task's files, which never change. */
    archived?: Pick<Task, "tree" | "baseCommit" | "changes" | "lines">;
  } | null;
  /** The last run whose result the person has seen on the board, and the last whose diff they have. */
  readRun: string | null;
  diffedRun: string | null;
  /** The run whose failure the person has taken out of the inbox. */
  dismissed: string | null;
  /** An update left conflicts, so setup waits until the agent has had a turn. */
  unmerged: 0 | 1;
  /** Its worktree was reclaimed, with the delivered tree in it. */
  archived: 0 | 1;
  removing: 0 | 1;
}

/** `reference` is an id or a unique prefix. */
export function getTask(store: Store, reference: string): TaskRecord {
  return store.read(() => findTask(store, expandId(store, "task", reference)) as TaskRecord);
}

/** `position` is higher for a newer task. */
export function findTask(store: Store, id: string): (TaskRecord & { position: number }) | undefined {
  return store.get("SELECT * FROM tasks WHERE id = ?", id);
}

export function hasTask(store: Store, id: string): boolean {
  return store.get("SELECT 1 FROM tasks WHERE id = ?", id) !== undefined;
}

/** Newest first. */
export function listTasks(store: Store, limit = -1): TaskRecord[] {
  return tasksOfKind(store, "task", limit);
}

/** Newest first. */
export function tasksOfKind(store: Store, kind: TaskKind, limit = -1): TaskRecord[] {
  return store.all<TaskRecord>("SELECT * FROM tasks WHERE kind = ? ORDER BY position DESC LIMIT ?", kind, limit);
}

/** Oldest first. */
export function ownedBy(store: Store, owner: string): TaskRecord[] {
  return store.all<TaskRecord>("SELECT * FROM tasks WHERE owner = ? ORDER BY position", owner);
}

/** Whether a preview, a canvas or a board has had this port. */
export function isPortKnown(store: Store, port: number): boolean {
  return (
    store.get("SELECT 1 FROM tasks WHERE port = ? UNION SELECT 1 FROM boards WHERE port = ?", port, port) !== undefined
  );
}

/** The main checkouts that have tasks. */
export function usedRepositories(store: Store): string[] {
  return store
    .all<{ path: string }>("SELECT DISTINCT repository ->> 'path' AS path FROM tasks")
    .map(({ path }) => path);
}

export function isTasksWorktree(store: Store, path: string, gitDir: string): boolean {
  const sql = "SELECT 1 FROM tasks WHERE worktree ->> 'path' = ? AND worktree ->> 'gitDir' = ?";
  return store.get(sql, path, gitDir) !== undefined;
}

export function tasksWaitingFor(store: Store, id: string): TaskRecord[] {
  return store.all<TaskRecord>("SELECT * FROM tasks WHERE ? IN (SELECT value FROM json_each(after))", id);
}

export function insertTask(store: Store, task: TaskRecord): void {
  store.insert("tasks", task);
}

export function updateTask(store: Store, id: string, change: Partial<TaskRecord>): void {
  store.update("tasks", id, change);
}

export function addWarnings(store: Store, id: string, warnings: string[]): void {
  updateTask(store, id, { warnings: [...new Set([...getTask(store, id).warnings, ...warnings])] });
}

/** Takes the task's runs, events, requests and blobs with it. */
export function deleteTask(store: Store, id: string): void {
  touchBatch(store, findTask(store, id)?.batch ?? null);
  store.run("DELETE FROM members WHERE taskId = ? AND landed IS NULL", id);
  store.run("DELETE FROM tasks WHERE id = ?", id);
  forgetAnswers(store, id);
}

/** Whether the worktree on that worker, or with null the one on this machine, has what setup makes. */
export function isSetUp({ setupOn }: TaskRecord, worker: string | null): boolean {
  return setupOn.includes(worker);
}

/** Those whose worktree is as the first release made it. */
export function tasksWithLinkedWorktrees(store: Store): TaskRecord[] {
  return store.all<TaskRecord>("SELECT * FROM tasks WHERE worktree IS NOT NULL AND worktree ->> 'objects' IS NULL");
}

export function moveBase(store: Store, id: string, baseCommit: string): void {
  const { worktree, baseCommit: old } = getTask(store, id);
  if (old !== baseCommit)
    updateTask(store, id, { baseCommit, worktree: worktree && { ...worktree, base: baseCommit } });
}

/** The names of the checks that failed on a tree, without those that the task no longer has. */
export function failedChecks({ evidence, settings }: TaskRecord, on: string | undefined): string[] {
  const failed = evidence.checks.filter(({ status, tree }) => status === "failed" && tree === on);
  return failed.map(({ name }) => name).filter((name) => settings.checks.some((check) => check.name === name));
}

/** From here on, Belay does nothing with the task unasked. */
export function endCourse(store: Store, id: string): void {
  updateTask(store, id, { course: null });
  store.run("DELETE FROM waits WHERE taskId = ?", id);
}
