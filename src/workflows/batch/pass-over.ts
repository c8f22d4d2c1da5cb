import { noteLanding, touchBatch } from "../../store/batches.ts";
import type { Store } from "../../store/store.ts";
import { endCourse, type TaskRecord, tasksWaitingFor, updateTask } from "../../store/tasks.ts";
import { moveStart } from "../../tasks/parents.ts";

/** For a task of a batch that rightly changed nothing: those that wait for it start from its base. Call it inside a transaction. */
export function passOver(store: Store, { id, batch, stack }: TaskRecord, baseCommit: string): void {
  endCourse(store, id);
  noteLanding(store, id, baseCommit);
  touchBatch(store, batch);
  // What it was stacked on is still not merged, so they are stacked on that.
  const parents = stack?.parents.map((parent) => parent.id) ?? [];
  for (const child of tasksWaitingFor(store, id)) {
    const after = [...new Set([...child.after.filter((other) => other !== id), ...parents])];
    if (stack) updateTask(store, child.id, { after });
    else moveStart(store, child.id, { after, needs: [...child.needs, baseCommit], baseCommit });
  }
}
