import { sealReceipt } from "../evidence/receipt.ts";
import type { Receipt } from "../model/receipt.ts";
import { allEvents } from "../store/events.ts";
import { requestsOf } from "../store/requests.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { requireIdle } from "../tasks/history.ts";
import { viewTask } from "../tasks/view.ts";

export async function writeReceipt(store: Store, task: TaskRecord): Promise<Receipt> {
  const { id, title, runtime, baseCommit, tree, changes, concerns = [] } = await viewTask(store, task, "whole");
  return store.read(() => {
    requireIdle(store, id);
    const events = [...allEvents(store, id)];
    const heads = new Map(events.map(({ runId, hash }) => [runId, hash]));
    return sealReceipt({
      task: { id, title, runtime, baseCommit, tree, changes, concerns },
      evidence: getTask(store, id).evidence,
      runs: runsOf(store, id).flatMap(({ id, manifest }) => {
        const head = heads.get(id);
        return head ? { id, manifest, head } : [];
      }),
      decisions: requestsOf(store, id),
      events,
    });
  });
}
