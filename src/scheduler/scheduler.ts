// Says what happens next. It runs when a run ends and at every way in, in whichever process that is.

import { logged } from "../diagnostics/log.ts";
import type { Checkpoint } from "../model/evidence.ts";
import type { Outcome } from "../model/task.ts";
import { type Claim, settleRun } from "../runs/queue.ts";
import { reconcile } from "../runs/recovery.ts";
import { dueBatches } from "../store/batches.ts";
import { findRun, runsAwaitingRules, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { isWatched, shellsToWatch } from "../store/waits.ts";

/**
 * Recovers the runs whose owner has died, applies the rules to those that have ended, and starts those that may.
 * `own` are the runs that this process has just made or ended. Returns the failures of their rules.
 */
export async function schedule(store: Store, own: string[] = []): Promise<unknown[]> {
  await reconcile(store);
  return applyRules(store, own);
}

/** Ends a supervisor's run, and starts whatever follows it. */
export async function endRun(
  store: Store,
  claim: Claim,
  outcome: Outcome,
  checkpoint: Checkpoint | null,
): Promise<void> {
  const [{ startWaiting }, { dismissUnlessDue }] = await Promise.all([
    import("../runs/dispatch.ts"),
    import("./rules.ts"),
  ]);
  await startWaiting(store, () => {
    settleRun(store, claim, outcome, checkpoint);
    dismissUnlessDue(store, claim.id);
    return claim.taskId;
  });
  await applyRules(store, [claim.id]);
}

async function applyRules(store: Store, own: string[]): Promise<unknown[]> {
  const failures: unknown[] = [];
  const seen = new Set<string>();
  const ours = new Set(own);
  const unseen = (): string[] => runsAwaitingRules(store).filter((id) => !seen.has(id));
  // Most calls find none, and so load no rule.
  for (let [id] = unseen(); id; [id] = unseen()) {
    const { applyRule } = await import("./rules.ts");
    const isOwn = ours.has(id);
    const { taskId = "" } = findRun(store, id) ?? {};
    const earlier = runsOf(store, taskId).length;
    seen.add(id);
    // On a full disk the rule stays due, and the commands that make room must still work.
    const failure = await applyRule(store, id, isOwn).catch(isOwn ? undefined : logged("applying a rule"));
    if (failure && isOwn) failures.push(failure);
    // A rule may have done a run itself.
    if (isOwn) for (const run of runsOf(store, taskId).slice(earlier)) ours.add(run.id);
  }
  if (seen.size > 0) await reconcile(store);
  if (dueBatches(store).length > 0) {
    await (await import("./batch.ts")).advanceBatches(store).catch(logged("advancing a batch"));
    await reconcile(store);
  }
  const unwatched = shellsToWatch(store).filter((variables) => !isWatched(store, variables));
  if (unwatched.length > 0) (await import("./watchers.ts")).startWatchers(store, unwatched);
  return failures;
}
