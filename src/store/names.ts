// Ids with a few words about each, for a shell's completion. It asks at each Tab, so these read no more than that.

import type { Store } from "./store.ts";

export interface Named {
  id: string;
  title: string;
}

const MAX_NAMES = 100;

const SOURCES = {
  task: "SELECT id, title, position FROM tasks WHERE kind = 'task'",
  design: "SELECT id, title, position FROM tasks WHERE kind = 'design'",
  batch: "SELECT id, title, position FROM batches",
  discussion: "SELECT id, title, position FROM discussions",
  device: "SELECT id, name AS title, pairedAt AS position FROM devices",
};

export type Listed = keyof typeof SOURCES;

/** The newest whose ids start with `prefix`. */
export function namesOf(store: Store, listed: Listed, prefix: string): Named[] {
  const sql = `SELECT id, title FROM (${SOURCES[listed]}) WHERE id >= ? AND id < ? ORDER BY position DESC LIMIT ?`;
  return store.all<Named>(sql, prefix, `${prefix}~`, MAX_NAMES);
}
