import type { Comment } from "../model/diff.ts";
import { eraseHeldInput } from "./held.ts";
import type { Store } from "./store.ts";

/** Oldest first, and redacted. Their exact text is held input. */
export function commentsOn(store: Store, taskId: string): Comment[] {
  return store.all(
    "SELECT id, taskId, path, side, line, endLine, excerpt, text FROM comments WHERE taskId = ? ORDER BY position",
    taskId,
  );
}

/** Returns false if the task has no such comment. */
export function deleteComment(store: Store, taskId: string, id: string): boolean {
  const existed = store.run("DELETE FROM comments WHERE taskId = ? AND id = ?", taskId, id) > 0;
  if (existed) store.afterCommit(() => eraseHeldInput(store, { id, taskId }));
  return existed;
}

/** By path, the version of each file's change that the person has seen. */
export function viewedVersions(store: Store, taskId: string): Map<string, string> {
  const rows = store.all<{ path: string; version: string }>("SELECT * FROM viewed WHERE taskId = ?", taskId);
  return new Map(rows.map(({ path, version }) => [path, version]));
}

export function markViewed(store: Store, taskId: string, path: string, version: string | null): void {
  if (version === null) store.run("DELETE FROM viewed WHERE taskId = ? AND path = ?", taskId, path);
  else store.run("REPLACE INTO viewed (taskId, path, version) VALUES (?, ?, ?)", taskId, path, version);
}
