import type { Check } from "../model/task.ts";
import type { Store } from "./store.ts";

/** A check's latest result, and the tree that it saw. Earlier results are in the journal. */
export interface CheckRecord {
  name: string;
  status: Check["status"];
  tree: string;
}

export function checksOf(store: Store, taskId: string): CheckRecord[] {
  return store.all<CheckRecord>("SELECT name, status, tree FROM checks WHERE taskId = ? ORDER BY rowid", taskId);
}

export function saveCheck(store: Store, taskId: string, { name, status, tree }: CheckRecord): void {
  store.run(
    "INSERT INTO checks VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET status = excluded.status, tree = excluded.tree",
    taskId,
    name,
    status,
    tree,
  );
}
