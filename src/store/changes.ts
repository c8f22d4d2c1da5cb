import type { Store } from "./store.ts";

/** The tasks that have changed or gone since a position, each once, in the order of their latest change. */
export function changesAfter(store: Store, position: number): { position: number; taskId: string }[] {
  return store.all("SELECT * FROM changes WHERE position > ? ORDER BY position", position);
}

export function lastChange(store: Store): number {
  return store.get<{ position: number | null }>("SELECT max(position) AS position FROM changes")?.position ?? 0;
}
