import { currentTree, withoutSetup } from "../evidence/tree.ts";
import { pinTree } from "../git/pins.ts";
import type { ForkOptions } from "../model/options.ts";
import { termsNow } from "../runs/placement.ts";
import { continuationOf } from "../runs/session.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { withoutPlaceholders } from "../secrets/redactor.ts";
import { promptsIn, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { createTask, newTask } from "./create.ts";
import { idleWorktree, requestsMade } from "./history.ts";
import { titleOf } from "./prompt.ts";
import { performerOf, requireSupport, settingsOn } from "./runtime-of.ts";
import { planTurn } from "./turns.ts";
import { viewTask } from "./view.ts";

const SUMMARY_PART = 8000;
const SUMMARY_FILES = 50;

/**
 * A new task with the parent's files. It has a branch of the parent's conversation, or if it is handed to a runtime, a
 * summary of it. Without a prompt it waits for `send`.
 */
export async function forkTask(
  store: Store,
  parent: TaskRecord,
  prompt: string | undefined,
  options: ForkOptions,
): Promise<string> {
  const worktree = idleWorktree(store, parent);
  const forkedFrom = options.newSession || options.runtime ? null : branchPoint(store, parent);
  const session = forkedFrom ? "fork" : "create";
  const performer = await performerOf(store, parent, session, options.signal, { runtime: options.runtime });
  requireSupport(store, parent, performer, session);

  const { repository, baseCommit, target, unmerged } = parent;
  const remote = termsNow(parent, runsOf(store, parent.id));
  // Setup runs again in the new worktree, so its changes are not carried over as if they were work.
  const startTree = await withoutSetup(worktree, parent.setupTree, await currentTree(worktree, parent.id));
  const task = newTask(store, {
    ...{ repository, baseCommit, target, unmerged, remote, startTree, forkedFrom },
    title: prompt ? titleOf(redactorFor(performer.launcher.environment).text(prompt)) : parent.title,
    runtime: performer.launcher.runtime,
    settings: settingsOn(parent, performer, options),
    inherited: requestsMade(store, parent.id),
    notes: options.runtime ? [await summarise(store, parent)] : forkedFrom ? parent.notes : [],
  });
  const turn = prompt === undefined ? undefined : planTurn(store, task, performer, { prompt, session });
  await pinTree(repository, task.id, startTree);
  await createTask(store, task, turn);
  return task.id;
}

function branchPoint(store: Store, parent: TaskRecord): TaskRecord["forkedFrom"] {
  const runs = runsOf(store, parent.id);
  const { operation, sessionId, worker = null } = continuationOf(parent, runs) ?? {};
  if (operation === "fork") return parent.forkedFrom;
  const directory = runs.findLast((run) => run.sessionId === sessionId)?.manifest?.workspace.worktree;
  return sessionId && directory ? { sessionId, prompts: promptsIn(store, sessionId), directory, worker } : null;
}

async function summarise(store: Store, parent: TaskRecord): Promise<string> {
  const { changes, checks, run } = await viewTask(store, parent, "whole");
  const files = changes.slice(0, SUMMARY_FILES).map(({ status, path }) => `${status} ${path}`);
  const results = checks.map(({ name, status, stale }) => `${name} ${status}${stale ? " on earlier files" : ""}`);
  const parts = [
    "You take this task over from another agent. Its work is in the worktree, uncommitted.",
    ...requestsMade(store, parent.id).map((request) => `The user had asked:\n${request}`),
    files.length > 0 && `Files changed (${changes.length}):\n${files.join("\n")}`,
    results.length > 0 && `Checks, as Belay ran them: ${results.join(", ")}.`,
    run?.reply && `That agent's last words, which nobody has verified:\n${run.reply}`,
  ];
  return withoutPlaceholders(parts.flatMap((part) => (part ? part.slice(0, SUMMARY_PART) : [])).join("\n\n"));
}
