import type { DiscussionMode, Speaker } from "../model/discussion.ts";
import type { Problem } from "../model/error.ts";
import type { SandboxMode } from "../model/task.ts";
import { forgetAnswers } from "./calls.ts";
import { expandId } from "./lookup.ts";
import type { Store } from "./store.ts";

export interface DiscussionRecord {
  id: string;
  title: string;
  /** The folder that it is about. */
  checkout: string;
  taskId: string | null;
}

/** One question. Each answer to it is the run of a task of its own, which the discussion owns. */
export interface Round {
  discussionId: string;
  number: number;
  /** Redacted. */
  question: string;
  mode: DiscussionMode;
  /** One for each speaker, as `runtime` or `runtime:model`. */
  runtimes: string[];
  effort: string | null;
  sandbox: SandboxMode | null;
  /** Why a later speaker could not be started. */
  absent: Partial<Record<Speaker, Problem>>;
  stopped: 0 | 1;
}

/** `reference` is an id or a unique prefix. */
export function getDiscussion(store: Store, reference: string): DiscussionRecord {
  return store.get(
    "SELECT * FROM discussions WHERE id = ?",
    expandId(store, "discussion", reference),
  ) as DiscussionRecord;
}

/** Newest first. */
export function listDiscussions(store: Store): DiscussionRecord[] {
  return store.all("SELECT * FROM discussions ORDER BY position DESC");
}

export function roundsOf(store: Store, discussionId: string): Round[] {
  return store.all("SELECT * FROM rounds WHERE discussionId = ? ORDER BY number", discussionId);
}

export function noteAbsence(store: Store, { discussionId, number }: Round, speaker: Speaker, problem: Problem): void {
  const sql = "UPDATE rounds SET absent = json_patch(absent, ?) WHERE discussionId = ? AND number = ?";
  store.run(sql, { [speaker]: problem }, discussionId, number);
}

export function stopRounds(store: Store, discussionId: string): void {
  store.run("UPDATE rounds SET stopped = 1 WHERE discussionId = ?", discussionId);
}

export function deleteDiscussion(store: Store, id: string): void {
  store.run("DELETE FROM discussions WHERE id = ?", id);
  forgetAnswers(store, id);
}
