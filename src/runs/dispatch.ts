import { ignore } from "../diagnostics/log.ts";
import { identify } from "../process/table.ts";
import { findRun, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { environmentFor } from "./admission.ts";
import { outcomeOfError } from "./outcome.ts";
import { answerFor } from "./ownership.ts";
import { type Claim, claimWaiting, settleRun } from "./queue.ts";
import { Standby } from "./standby.ts";
import { provideWorktree } from "./workspace.ts";

/** Hands each claimed run to a supervisor of its own, which outlives this process. If that fails, so does the run. */
export async function dispatch(store: Store, claims: Claim[], standby?: Standby): Promise<void> {
  const handed = claims.map((claim) => answerFor(claim, () => handOn(store, claim, standby)));
  // All must have finished before the first failure is reported.
  await Promise.allSettled(handed);
  await Promise.all(handed);
}

async function handOn(store: Store, claim: Claim, standby: Standby | undefined): Promise<void> {
  const supervisor = standby ?? new Standby(store.home, environmentFor(store, findRun(store, claim.id)));
  try {
    await provideWorktree(store, getTask(store, claim.taskId));
    const pid = await supervisor.pid;
    // It owns the run before it learns of it, so the run is never without a live owner while it goes on.
    store.write(() => updateRun(store, claim.id, { owner: identify(pid), supervisorPid: pid }));
    await supervisor.release(claim);
  } catch (error) {
    await supervisor.release();
    store.commit(() => settleRun(store, claim, outcomeOfError(error, false), null));
    await startWaiting(store);
    throw error;
  }
}

/** Starts what waited in the queue, in one transaction with `makeRoom`, which returns the task whose run it ended. */
export async function startWaiting(store: Store, makeRoom?: () => string): Promise<void> {
  const claims = store.commit(() => claimWaiting(store, makeRoom?.()));
  await dispatch(store, claims).catch(ignore("a failure is stored with its own run"));
}
