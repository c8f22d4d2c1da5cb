import { requirePresent } from "../evidence/tree.ts";
import { BelayError } from "../model/error.ts";
import type { SessionOperation } from "../model/manifest.ts";
import type { TurnOptions } from "../model/options.ts";
import { dispatch } from "../runs/dispatch.ts";
import type { Probed } from "../runs/manifest.ts";
import { claimNext } from "../runs/queue.ts";
import { continuationOf } from "../runs/session.ts";
import { eraseHeldInput, readHeldInput } from "../store/held.ts";
import { liveRunOf, type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { editingRuns, requireIdle, requireNotRemoving } from "./history.ts";
import { requireUsablePrompt } from "./prompt.ts";
import { probeRuntimeOf, requireSupport } from "./runtime-of.ts";
import { enqueueTurn, planTurn, type TurnRequest } from "./turns.ts";

/** Starts a turn in the task's session, or queues it behind the run in progress. */
export async function sendFollowUp(
  store: Store,
  task: TaskRecord,
  prompt: string,
  options: TurnOptions,
): Promise<void> {
  requireUsablePrompt(prompt);
  const nextSession = (): SessionOperation =>
    options.newSession ? "create" : sessionAfter(task, runsOf(store, task.id));
  const probed = await probeRuntimeOf(store, task, nextSession(), options.signal);
  requireSupport(store, task, probed, nextSession());
  await enqueue(store, task, probed, () => {
    if (liveRunOf(store, task.id)?.stopRequested) requireIdle(store, task.id);
    return [{ prompt, session: nextSession() }];
  });
}

/** Sends again what did not complete: the latest turn, then the follow-ups that were waiting behind it. */
export async function retryTask(store: Store, task: TaskRecord, options: TurnOptions): Promise<void> {
  requireIdle(store, task.id);
  const runs = runsOf(store, task.id);
  const { latest, unsent } = editingRuns(runs);
  const again = [...(latest && latest.outcome?.state !== "completed" ? [latest] : []), ...unsent];
  if (again.length === 0) {
    const hint = `ask for more with \`belay send ${task.id} "…"\`, or rerun the checks with \`belay check ${task.id}\`.`;
    throw new BelayError("nothing-to-retry", `Task ${task.id} has no unfinished run.`, hint);
  }
  const prompts = again.map((run) => ({
    prompt: promptToResend(store, run),
    resent: Boolean(run.promptSent || run.manifest?.resent),
  }));

  const continuation = continuationOf(task, runs);
  const wantedNew = options.newSession || (again[0]?.manifest?.session === "create" && !again[0].promptSent);
  let session: SessionOperation = wantedNew ? "create" : (continuation?.operation ?? "create");
  const probed = await probeRuntimeOf(store, task, session, options.signal);
  // A first turn carries the whole request, so an agent that cannot resume loses nothing by starting over.
  if (probed.runtime.operations[session] === "unsupported" && !continuation?.hasHistory) session = "create";
  requireSupport(store, task, probed, session);
  await enqueue(store, task, probed, () => {
    // Two people who retry at once must not both send it.
    if (runsOf(store, task.id).length !== runs.length) {
      throw new BelayError(
        "task-busy",
        `Task ${task.id} has just started another run.`,
        `see \`belay show ${task.id}\`.`,
      );
    }
    return prompts.map((request, index) => ({ ...request, session: index === 0 ? session : "resume" }));
  });
}

function sessionAfter(task: TaskRecord, runs: RunRecord[]): SessionOperation {
  const behindAnotherTurn = runs.some(({ purpose, endedAt }) => purpose === "edit" && endedAt === null);
  return behindAnotherTurn ? "resume" : (continuationOf(task, runs)?.operation ?? "create");
}

function promptToResend(store: Store, run: RunRecord): string {
  if (!run.promptSent) return readHeldInput(store, run);
  if (run.promptIsExact && run.prompt) return run.prompt;
  const message = "The prompt held a secret, so Belay erased it once it was sent.";
  throw new BelayError("prompt-erased", message, `write it again with \`belay send ${run.taskId} "…"\`.`);
}

/** `requests` is called inside the transaction, so what it reads of the task still holds when the runs are stored. */
async function enqueue(store: Store, task: TaskRecord, probed: Probed, requests: () => TurnRequest[]): Promise<void> {
  if (task.worktree) requirePresent(task.worktree, task.id);
  const { claim, superseded } = store.commit(() => {
    requireNotRemoving(store, task.id);
    const superseded = runsOf(store, task.id).filter((run) => run.endedAt !== null && !run.promptSent);
    // A probe says nothing of a process that starts after other turns have run.
    const waits = liveRunOf(store, task.id) !== undefined;
    const turns = requests().map((request, index) =>
      planTurn(store, task, { ...probed, freshProbe: probed.freshProbe && !waits && index === 0 }, request),
    );
    for (const turn of turns) enqueueTurn(store, turn);
    return { claim: claimNext(store, task.id), superseded };
  });
  for (const run of superseded) eraseHeldInput(store, run);
  await dispatch(store, claim);
}
