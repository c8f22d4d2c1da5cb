import { findCommit, isAncestor } from "../git/repository.ts";
import type { Actor, Caller } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import { MASK } from "../secrets/redactor.ts";
import { eraseHeldInput } from "../store/held.ts";
import { deleteRun, type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, updateTask } from "../store/tasks.ts";
import { storeHeldBack } from "./enqueue.ts";
import { requestToResend, retryTask } from "./follow-up.ts";
import { editingRuns, requireIdle, requireOpen } from "./history.ts";
import { branchFor, titleOf } from "./prompt.ts";
import { runtimeFor } from "./runtime-of.ts";
import { planTurn } from "./turns.ts";

/** Its branch may have moved since it was written, and the work should begin from there. */
export async function startFromBacklog(store: Store, task: TaskRecord, options: Caller): Promise<void> {
  const { id, repository, target, baseCommit } = task;
  const follows = target && !task.worktree && task.startTree === baseCommit;
  const tip = follows && (await findCommit(repository, `refs/heads/${target}`));
  const moved = tip && (await isAncestor(repository, baseCommit, tip));
  store.commit(() => {
    firstTurnOf(store, id);
    if (moved) updateTask(store, id, { baseCommit: tip, startTree: tip });
  });
  await retryTask(store, getTask(store, id), options);
}

/** Replaces the prompt of a task that has not started. Its attachments stay. */
export async function rewriteBacklog(store: Store, task: TaskRecord, prompt: string, actor: Actor): Promise<void> {
  if (prompt.includes(MASK)) {
    const message = `The prompt holds "${MASK}" in place of a secret, which would mean nothing to the agent.`;
    throw new BelayError("placeholder-in-prompt", message, "write the secret again, or take that part out.");
  }
  const chosen = await runtimeFor(store, task, "create");
  const replaced = store.commit(() => {
    const first = firstTurnOf(store, task.id);
    if (runsOf(store, task.id).length > 1)
      throw new BelayError("task-busy", "Follow-ups wait behind this prompt.", "start the task, or write a new one.");
    const turn = planTurn(store, task, chosen, { ...requestToResend(store, first), prompt, actor });
    const title = titleOf(turn.run.prompt ?? "");
    deleteRun(store, first.id);
    storeHeldBack(store, turn);
    updateTask(store, task.id, { title, branch: task.worktree ? task.branch : branchFor(task.id, title) });
    return first;
  });
  eraseHeldInput(store, replaced);
}

function firstTurnOf(store: Store, id: string): RunRecord {
  requireIdle(store, id);
  requireOpen(store, id);
  const { latest, unsent } = editingRuns(runsOf(store, id));
  if (!latest && unsent[0]) return unsent[0];
  const hint = "retry it if its run did not complete, or follow up.";
  throw new BelayError("not-in-backlog", `Task ${id} has no first prompt that waits to be started.`, hint, {
    next: step("send", id),
  });
}
