// The merge queue: a repository's live merges, in the order of asking.

import type { DeliveryJob, Job } from "../model/job.ts";
import type { RunRecord } from "./runs.ts";
import type { Store } from "./store.ts";

export type Merge = Pick<RunRecord, "id" | "taskId" | "place" | "stopRequested"> & {
  job: Job & DeliveryJob;
  gitDir: string;
};

export function liveMerges(store: Store): Merge[] {
  return store.all<Merge>(
    `SELECT runs.id, taskId, job, place, stopRequested, repository ->> 'gitDir' AS gitDir
     FROM runs INDEXED BY oneLiveRunPerTask JOIN tasks ON tasks.id = taskId
     WHERE startedAt IS NOT NULL AND endedAt IS NULL AND job ->> 'purpose' = 'merge' ORDER BY startedAt, runs.position`,
  );
}

/** The queue that the run is in. */
export function queueOf(store: Store, runId: string): Merge[] {
  const merges = liveMerges(store);
  const own = merges.find(({ id }) => id === runId);
  return merges.filter(({ gitDir }) => gitDir === own?.gitDir);
}
