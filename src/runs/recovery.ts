import { logError, logged } from "../diagnostics/log.ts";
import { takeBackFiles } from "../git/lent.ts";
import { BelayError } from "../model/error.ts";
import type { Blocked } from "../model/sandbox.ts";
import type { Outcome } from "../model/task.ts";
import { namesakesOf } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { ProcessTree } from "../process/tree.ts";
import { removeLeftovers } from "../runtimes/leftovers.ts";
import { reapProbes } from "../runtimes/probe-folder.ts";
import { defuseRepositories } from "../sandbox/planted-git.ts";
import { restoreState } from "../sandbox/state-guard.ts";
import { appendEvents } from "../store/events.ts";
import { eraseHeldInput } from "../store/held.ts";
import { checkoutPath, scratchPath } from "../store/paths.ts";
import { findRun, type LiveRun, liveRuns, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, tasksWithLinkedWorktrees } from "../store/tasks.ts";
import { startable } from "./admission.ts";
import { outcomeOfError, STOPPED } from "./outcome.ts";
import { answerFor, isOrphan } from "./ownership.ts";
import { type Claim, holds, settleRun, takeOver } from "./queue.ts";

/** Ends the runs whose owner has died, and starts those that may. No clock is involved, so sleep kills no run. */
export async function reconcile(store: Store): Promise<void> {
  removeLeftovers();
  if (tasksWithLinkedWorktrees(store).length > 0) await (await import("./mending.ts")).convertWorktrees(store);
  await Promise.all([
    reapProbes(store.home, tryRestoring),
    ...liveRuns(store)
      .filter(isOrphan)
      .map((run) => recover(store, run)),
  ]);
  if (store.read(() => startable(store)).length > 0) await (await import("./dispatch.ts")).startWaiting(store);
}

async function recover(store: Store, orphan: LiveRun): Promise<void> {
  const claim = store.commit(() => {
    const live = holds(store, orphan);
    return live && isOrphan(live) ? takeOver(store, live) : undefined;
  });
  if (claim) await answerFor(claim, () => endOrphan(store, claim));
}

async function endOrphan(store: Store, claim: Claim): Promise<void> {
  const survivor = await new ProcessTree(claim.id).end().catch((error: unknown) => error);
  const blocked = tryRestoring(scratchPath(store, claim.taskId));
  const run = findRun(store, claim.id) as RunRecord;
  if (run.promptSent) eraseHeldInput(store, run);
  const { worktree, settings } = getTask(store, run.taskId);
  for (const folder of namesakesOf(checkoutPath(store, run.taskId))) removeFolder(folder);
  if (worktree && settings.sandbox && (run.promptSent || run.job.purpose === "shell"))
    blocked.push(
      ...((await defuseRepositories(worktree, Date.parse(run.startedAt ?? "")).catch(logged("recovering a run"))) ??
        []),
    );
  if (worktree) takeBackFiles(worktree);
  const { checkpointNow, releaseFiles } = await import("./workspace.ts");
  if (worktree) await (await import("../git/intake.ts")).takeIn(worktree).catch(logged("taking in an agent's commits"));
  const seen = await checkpointNow(store, run.taskId);
  releaseFiles(store, run.taskId);
  const outcome = survivor ? outcomeOfError(survivor, true) : outcomeAfterLoss(run);
  store.commit(() => {
    appendEvents(
      store,
      claim,
      blocked.map((payload) => ({ kind: "sandbox.blocked", payload })),
    );
    settleRun(store, claim, outcome, seen);
  });
}

/** What cannot be put back must not keep a run alive for ever. */
function tryRestoring(scratch: string): Blocked[] {
  try {
    return restoreState(scratch);
  } catch (error) {
    logError("restoring a runtime's folders", error);
    return [];
  }
}

export function outcomeAfterLoss({ outcome, stopRequested, prompt, promptSent }: RunRecord): Outcome {
  if (outcome) return outcome;
  const when = promptSent
    ? "during the agent's turn"
    : prompt === null
      ? "before it was done"
      : "before any prompt was sent";
  const lost = new BelayError("supervisor-lost", `The process that supervised this run ended ${when}.`, "");
  return outcomeOfError(stopRequested ? STOPPED : lost, Boolean(promptSent));
}
