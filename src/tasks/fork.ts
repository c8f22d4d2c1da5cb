import { currentTree, withoutSetup } from "../evidence/tree.ts";
import { pinTree } from "../git/pins.ts";
import type { TurnOptions } from "../model/options.ts";
import { continuationOf } from "../runs/session.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { promptsIn, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { createTask, newIdentity } from "./create.ts";
import { requireIdle } from "./history.ts";
import { titleOf } from "./prompt.ts";
import { probeRuntimeOf, requireSupport } from "./runtime-of.ts";
import { planTurn } from "./turns.ts";

/** A new task with the parent's files and a branch of its conversation. Without a prompt it waits for `send`. */
export async function forkTask(
  store: Store,
  parent: TaskRecord,
  prompt: string | undefined,
  options: TurnOptions,
): Promise<string> {
  requireIdle(store, parent.id);
  const forkedFrom = options.newSession ? null : branchPoint(store, parent);
  const session = forkedFrom ? "fork" : "create";
  const probed = await probeRuntimeOf(store, parent, session, options.signal);
  requireSupport(store, parent, probed, session);

  const { runtime, repository, baseCommit, settings, worktree, setupTree } = parent;
  // Setup runs again in the new worktree, so its changes are not carried over as if they were work.
  const startTree = worktree
    ? await withoutSetup(worktree, setupTree, await currentTree(worktree, parent.id))
    : parent.startTree;
  const title = prompt ? titleOf(redactorFor(probed.launcher.environment).text(prompt)) : parent.title;
  const task = {
    ...newIdentity(store, title),
    runtime,
    repository,
    baseCommit,
    startTree,
    forkedFrom,
    settings,
    warnings: [],
  };
  const turn = prompt === undefined ? undefined : planTurn(store, task, probed, { prompt, session });
  await pinTree(repository, task.id, startTree);
  await createTask(store, task, turn);
  return task.id;
}

function branchPoint(store: Store, parent: TaskRecord): TaskRecord["forkedFrom"] {
  const { operation, sessionId } = continuationOf(parent, runsOf(store, parent.id)) ?? {};
  if (operation === "fork") return parent.forkedFrom;
  if (!sessionId || !parent.worktree) return null;
  return { sessionId, prompts: promptsIn(store, sessionId), directory: parent.worktree.path };
}
