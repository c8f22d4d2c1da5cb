// What follows for a batch as a whole: stacked tasks start, a spent budget stops it, and its end is told once.

import { join } from "node:path";
import type { BatchTask } from "../model/batch.ts";
import { isAbort, toProblem } from "../model/error.ts";
import { notifyOfBatch } from "../runs/notify.ts";
import { requestStop } from "../runs/queue.ts";
import { type BatchRecord, dueBatches, getBatch, isStackable, membersOf, updateBatch } from "../store/batches.ts";
import { exclusively } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import { findTask, type TaskRecord } from "../store/tasks.ts";
import { setHalt } from "../tasks/course.ts";
import { moveStart } from "../tasks/parents.ts";
import { stackFor } from "../workflows/batch/stack.ts";
import { liveTasksOf } from "../workflows/batch/stop.ts";
import { viewBatch } from "../workflows/batch/view.ts";

/** If another process is at it, this one leaves it to that. What has changed meanwhile stays due. */
export async function advanceBatches(store: Store): Promise<void> {
  const advanceAll = async (): Promise<void> => {
    for (let [batch] = dueBatches(store); batch; [batch] = dueBatches(store)) await advance(store, batch);
  };
  await exclusively(join(store.home, "batches.lock"), advanceAll, AbortSignal.abort()).catch((error: unknown) => {
    if (!isAbort(error)) throw error;
  });
}

async function advance(store: Store, batch: BatchRecord): Promise<void> {
  const { id } = batch;
  await startStacked(store, batch);
  store.commit(() => {
    const now = getBatch(store, id);
    const live = liveTasksOf(store, id);
    // Only once, since a person may go on with a task by hand.
    if (now.stopped === "budget" && !now.endedAt)
      for (const task of live) requestStop(store, task.id, { kind: "rule", name: "budget" });
    const changes = now.changes - batch.changes;
    const hasEnded = changes === 0 && live.length === 0 && !hasWorkLeft(store, now);
    const endedAt = hasEnded
      ? (now.endedAt ?? new Date().toISOString())
      : changes > 0 || now.stopped
        ? now.endedAt
        : null;
    updateBatch(store, id, { changes, endedAt });
    if (hasEnded && !now.endedAt && now.stopped !== "person") notifyOfBatch(store, viewBatch(store, now));
  });
}

function hasWorkLeft(store: Store, batch: BatchRecord): boolean {
  return viewBatch(store, batch, { byAnyShell: true }).state === "running";
}

async function startStacked(store: Store, batch: BatchRecord): Promise<void> {
  const members = membersOf(store, batch.id);
  if (members.every(({ deliver }) => deliver === "merge")) return;
  const { tasks } = viewBatch(store, batch, { byAnyShell: true });
  const memberOf = (taskId: string): BatchTask | undefined => tasks.find((each) => each.taskId === taskId);
  const isDone = (child: TaskRecord, parent: string): boolean =>
    isStackable(store, child, parent) && ["ready", "delivered"].includes(memberOf(parent)?.state ?? "");
  for (const { taskId } of members) {
    const child = findTask(store, taskId ?? "");
    if (!child?.after.length) continue;
    if (!child.after.every((parent) => isDone(child, parent))) {
      if (child.course?.halt) store.commit(() => setHalt(store, child.id, null));
      continue;
    }
    const stack = await stackFor(store, child, (parent) => memberOf(parent)?.id ?? parent).catch(toProblem);
    store.commit(() => {
      if (findTask(store, child.id)?.after.join() !== child.after.join()) return;
      setHalt(store, child.id, "code" in stack ? stack : null);
      if (!("code" in stack)) moveStart(store, child.id, { stack, after: [], needs: [], baseCommit: stack.base });
    });
  }
}
