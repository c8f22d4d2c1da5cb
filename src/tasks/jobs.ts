import type { Entry } from "../model/event.ts";
import { newId } from "../model/id.ts";
import type { Job } from "../model/job.ts";
import { runInline } from "../runs/inline.ts";
import { refuseSecretsIn } from "../runs/manifest.ts";
import { type Claim, claimNext } from "../runs/queue.ts";
import { insertRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { requireIdle, requireOpen } from "./history.ts";
import { currentSettings } from "./settings.ts";

const RUN_COMMANDS: Job["purpose"][] = ["check", "merge", "pr", "preview"];

/** Starts a run without an agent, for the caller to dispatch or to do itself. No queue holds such a run back. */
export function claimJob(store: Store, taskId: string, job: Job): Claim {
  return store.commit(() => {
    requireIdle(store, taskId);
    requireOpen(store, taskId);
    return enqueueJob(store, taskId, job);
  });
}

/** Call it inside a transaction, for a task that is idle. */
export function enqueueJob(store: Store, taskId: string, job: Job): Claim {
  const settings = RUN_COMMANDS.includes(job.purpose) ? currentSettings(store, getTask(store, taskId)) : undefined;
  if (settings) refuseSecretsIn(settings);
  insertRun(store, {
    id: newId(12),
    taskId,
    job: { ...job, ...(settings && { settings }) },
    admission: null,
    prompt: null,
    promptIsExact: 0,
    manifest: null,
  });
  const claim = claimNext(store, taskId);
  if (!claim) throw new Error(`Task ${taskId} cannot start a run yet`);
  return claim;
}

/** A run that is nothing but one entry in the journal. */
export function recordAsRun(store: Store, taskId: string, purpose: "accept" | "follow", entry: Entry): Promise<void> {
  return runInline(store, claimJob(store, taskId, { purpose }), async (journal) => journal(entry));
}
