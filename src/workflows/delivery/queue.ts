import type { Place } from "../../model/merge-queue.ts";
import { record } from "../../runs/apply-entry.ts";
import type { MergeQueue, Waiting } from "../../runs/port.ts";
import type { Claim } from "../../runs/queue.ts";
import { reconcile } from "../../runs/recovery.ts";
import { requireHeld } from "../../runs/writes.ts";
import { lastEntry } from "../../store/events.ts";
import { type Merge, queueOf } from "../../store/merges.ts";
import { findRun, updateRun } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask } from "../../store/tasks.ts";
import { deliveriesOf } from "../../tasks/history.ts";
import { unmergedParents } from "../../tasks/parents.ts";
import { pollWhile } from "../../tasks/stop.ts";

/** Many supervisors may wait at once, and each look of theirs takes time from the checks. */
const LOOK_MS = 100;

export function mergeQueue(store: Store, claim: Claim): MergeQueue {
  const queue = (): Merge[] => queueOf(store, claim.id);
  const find = (runId: string): Merge | undefined =>
    queue().find(({ id, stopRequested }) => id === runId && !stopRequested);
  const waitWhile = (mustWait: () => boolean, signal?: AbortSignal): Promise<void> =>
    pollWhile(mustWait, () => reconcile(store), signal, LOOK_MS);
  return {
    async enter(place, signal) {
      store.write(() => updateRun(store, requireHeld(store, claim).id, { place }));
      const verdict = (): Place["verdict"] => findRun(store, claim.id)?.place?.verdict;
      await waitWhile(() => !verdict() && queue()[0]?.id !== claim.id, signal);
      return verdict();
    },
    async waiting(signal) {
      const present = queue().map(({ id }) => id);
      await waitWhile(() => queue().some(({ id, place }) => present.includes(id) && !place), signal);
      return store.read(() =>
        queue().flatMap(({ id, taskId, job, place, stopRequested }): Waiting[] => {
          const task = getTask(store, taskId);
          const { branch, worktree } = task;
          if (!place || place.verdict || stopRequested || !worktree) return [];
          const parents = unmergedParents(store, task).map((parent) => parent.task.id);
          return [
            { runId: id, taskId, branch, worktree, job, place, parents, deliveries: deliveriesOf(store, taskId) },
          ];
        }),
      );
    },
    intend: (landings) =>
      store.commit(() => {
        requireHeld(store, claim);
        const merges = landings.map(([runId]) => find(runId));
        if (merges.includes(undefined)) return false;
        for (const [at, [, payload]] of landings.entries())
          record(store, merges[at] as Merge, [{ kind: "delivery.updated", payload }]);
        return true;
      }),
    settled() {
      const [head] = queue();
      const mayLand = (): boolean =>
        lastEntry(store, claim.id, ["delivery.updated"]) !== undefined && !findRun(store, claim.id)?.place?.verdict;
      return waitWhile(() => head?.id !== claim.id && queue()[0]?.id === head?.id && mayLand());
    },
    judge: (runId, verdict) =>
      store.commit(() => {
        const { place } = findRun(store, runId) ?? {};
        if (place) updateRun(store, runId, { place: { ...place, verdict } });
      }),
  };
}
