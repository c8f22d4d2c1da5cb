import { findCommit, isAncestor } from "../git/repository.ts";
import type { Caller } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import { type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, updateTask } from "../store/tasks.ts";
import { branchFromSettings, nameBranch } from "./branch.ts";
import { startRuns } from "./enqueue.ts";
import { planRetry } from "./follow-up.ts";
import { editingRuns, requireIdle, requireOpen } from "./history.ts";
import { titleOf } from "./prompt.ts";
import type { Rewrite } from "./unsent.ts";
import { rewriteUnsent } from "./unsent.ts";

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
  await startRuns(store, await planRetry(store, getTask(store, id), options));
}

/** Changes the first prompt of a task that has not started. A title that came from it follows, and so does the branch. */
export async function rewriteBacklog(store: Store, task: TaskRecord, rewrite: Rewrite): Promise<void> {
  const { id, isTitled, worktree } = task;
  const title = titleOf(store.commit(() => rewriteUnsent(store, id, firstTurnOf(store, id).id, rewrite)));
  if (isTitled || task.issue) return;
  const follows = !worktree && task.branch === branchFromSettings(store, task);
  const branch = follows ? await nameBranch(store, { ...task, title }) : task.branch;
  store.commit(() => updateTask(store, id, { title, branch }));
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
