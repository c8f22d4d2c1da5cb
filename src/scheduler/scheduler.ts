// Says what happens next. It runs when a run ends and at every way in, in whichever process that is.

import { logged } from "../diagnostics/log.ts";
import type { Checkpoint } from "../model/evidence.ts";
import type { Outcome } from "../model/task.ts";
import { type Claim, settleRun } from "../runs/queue.ts";
import { reconcile } from "../runs/recovery.ts";
import { runsAwaitingRules } from "../store/runs.ts";
import type { Store } from "../store/store.ts";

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
  const ended = runsAwaitingRules(store);
  // Most calls find none, and so load no rule.
  if (ended.length === 0) return [];
  const { applyRule } = await import("./rules.ts");
  const failures: unknown[] = [];
  for (const id of ended) {
    const isOwn = own.includes(id);
    // On a full disk the rule stays due, and the commands that make room must still work.
    const failure = await applyRule(store, id, isOwn).catch(isOwn ? undefined : logged("applying a rule"));
    if (failure && isOwn) failures.push(failure);
  }
  await reconcile(store);
  return failures;
}
