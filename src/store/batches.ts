import type { Course } from "../model/course.ts";
import type { ShellMark } from "../model/course-record.ts";
import type { Budget } from "../model/manifest.ts";
import type { Usage } from "../model/task.ts";
import { expandId } from "./lookup.ts";
import type { Store } from "./store.ts";

export interface BatchRecord {
  id: string;
  title: string;
  /** The path of its main checkout. */
  repository: string;
  target: string | null;
  remote: 0 | 1;
  budget: Budget;
  /** Of whoever last started it. */
  variables: ShellMark;
  /** What stopped it. */
  stopped: "person" | "budget" | null;
  /** Counts what has happened to its tasks since the scheduler last looked. */
  changes: number;
  startedAt: string;
  /** Set while nothing of it goes on by itself. */
  endedAt: string | null;
}

/** One task of a batch's file. */
export interface Member {
  batch: string;
  id: string;
  taskId: string | null;
  /** The ids of other members. */
  after: string[];
  deliver: Course["deliver"];
  /** The runtime that takes over at a usage limit. */
  fallback: string | null;
  /** The commit of its merge, which is kept when the task is removed. */
  landed: string | null;
}

/** `reference` is an id or a unique prefix. */
export function getBatch(store: Store, reference: string): BatchRecord {
  return store.get("SELECT * FROM batches WHERE id = ?", expandId(store, "batch", reference)) as BatchRecord;
}

/** Newest first. */
export function listBatches(store: Store): BatchRecord[] {
  return store.all<BatchRecord>("SELECT * FROM batches ORDER BY position DESC");
}

export function dueBatches(store: Store): BatchRecord[] {
  return store.all<BatchRecord>("SELECT * FROM batches WHERE changes > 0");
}

export function updateBatch(store: Store, id: string, change: Partial<BatchRecord>): void {
  store.update("batches", id, change);
}

/** Has the scheduler look at the batch. */
export function touchBatch(store: Store, id: string | null): void {
  if (id) store.run("UPDATE batches SET changes = changes + 1 WHERE id = ?", id);
}

/** In the order of the file. */
export function membersOf(store: Store, batch: string): Member[] {
  return store.all<Member>("SELECT * FROM members WHERE batch = ? ORDER BY position", batch);
}

export function memberFor(store: Store, taskId: string): Member | undefined {
  return store.get<Member>("SELECT * FROM members WHERE taskId = ?", taskId);
}

export function noteLanding(store: Store, taskId: string, commit: string): void {
  store.run("UPDATE members SET landed = ? WHERE taskId = ?", commit, taskId);
}

/** Another task takes a member's place, also for those that wait for it. */
export function replaceMember(store: Store, taskId: string, successor: string): void {
  store.run("UPDATE members SET taskId = ?, fallback = NULL WHERE taskId = ?", successor, taskId);
  store.run(
    "UPDATE tasks SET after = replace(after, json_quote(?), json_quote(?)) WHERE instr(after, json_quote(?))",
    taskId,
    successor,
    taskId,
  );
}

/** Of each run that has reported any. */
export function usageIn(store: Store, batch: string): Usage[] {
  return store.all<Usage>("SELECT tokens, cost FROM runs JOIN tasks ON tasks.id = taskId WHERE batch = ?", batch);
}

/** Whether a task starts from that parent's work once it is done, and does not wait for its merge. */
export function isStackable(store: Store, { batch }: { batch: string | null }, parent: string): boolean {
  const member = memberFor(store, parent);
  return member !== undefined && member.batch === batch && member.deliver !== "merge";
}
