import { currentTree } from "../evidence/tree.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { includedIn } from "../git/include.ts";
import { landmarksOf } from "../git/landmarks.ts";
import { everLent } from "../git/lent.ts";
import { cloneStore } from "../git/objects.ts";
import { readState, withBranchRenamed } from "../git/state.ts";
import type { Worktree } from "../git/worktree.ts";
import { nameSome } from "../model/abridge.ts";
import type { Caller } from "../model/actor.ts";
import type { ForkOptions } from "../model/options.ts";
import { writeNote } from "../process/note.ts";
import { termsNow } from "../runs/placement.ts";
import { continuationOf } from "../runs/session.ts";
import type { Start } from "../runs/workspace.ts";
import { startFile } from "../runs/workspace.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { withoutPlaceholders } from "../secrets/redactor.ts";
import { objectsPath } from "../store/paths.ts";
import { promptsIn, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { nameBranch } from "./branch.ts";
import { createTask, newTask } from "./create.ts";
import type { PlannedRun } from "./enqueue.ts";
import { idleWorktree, requestsMade } from "./history.ts";
import { findLeftovers } from "./leftovers.ts";
import { titleOf } from "./prompt.ts";
import { requireSupport, runtimeFor, settingsOn } from "./runtime-of.ts";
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
  options: ForkOptions & Caller,
): Promise<string> {
  const { task, turn } = await planFork(store, parent, prompt, options);
  await createTask(store, task, turn);
  return task.id;
}

/** It stores nothing but the fork's objects. */
export async function planFork(
  store: Store,
  parent: TaskRecord,
  prompt: string | undefined,
  options: ForkOptions & Caller,
): Promise<{ task: TaskRecord; turn: PlannedRun | undefined }> {
  const worktree = idleWorktree(store, parent);
  const forkedFrom = options.newSession || options.runtime ? null : branchPoint(store, parent);
  const session = forkedFrom ? "fork" : "create";
  const chosen = await runtimeFor(store, parent, session, options.signal, { runtime: options.runtime });
  requireSupport(store, parent, chosen, session);

  const { repository, target, unmerged } = parent;
  const remote = termsNow(parent, runsOf(store, parent.id));
  const { tree: startTree, baseCommit } = await takeCheckpoint(worktree, await currentTree(worktree, parent.id));
  const left = await findLeftovers(store, parent, worktree, startTree);
  const task = newTask(store, {
    parent: parent.id,
    claims: parent.claims,
    issue: parent.issue,
    stack: parent.stack,
    repository,
    baseCommit,
    target,
    unmerged,
    remote,
    startTree,
    forkedFrom,
    title: prompt ? titleOf(redactorFor(chosen.launcher.environment).text(prompt)) : parent.title,
    warnings: left.length > 0 ? [`What Git does not track stays in task ${parent.id}: ${nameSome(left, 5)}.`] : [],
    runtime: chosen.launcher.runtime,
    settings: settingsOn(parent, chosen, options),
    inherited: requestsMade(store, parent.id),
    notes: options.runtime ? [await summarise(store, parent)] : forkedFrom ? parent.notes : [],
  });
  task.branch = await nameBranch(store, task);
  const turn =
    prompt === undefined ? undefined : planTurn(store, task, chosen, { prompt, session, actor: options.actor });
  await copyHistory(store, parent, worktree, task);
  return { task, turn };
}

/** The fork gets the parent's commits, branches, stash and index, with its own name for the task's branch. */
async function copyHistory(store: Store, parent: TaskRecord, worktree: Worktree, fork: TaskRecord): Promise<void> {
  cloneStore(worktree.objects, objectsPath(store, fork.id));

  const start: Start = {
    state: withBranchRenamed(await readState(worktree), parent.branch, fork.branch),
    landmarks: landmarksOf(worktree),
    lent: [...everLent(worktree), ...Object.keys(includedIn(worktree))],
  };
  writeNote(startFile(store, fork.id), start, { flush: true });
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
    "You take this task over from another agent. Its work is in the worktree.",
    ...requestsMade(store, parent.id).map((request) => `The user had asked:\n${request}`),
    files.length > 0 && `Files changed (${changes.length}):\n${files.join("\n")}`,
    results.length > 0 && `Checks, as Belay ran them: ${results.join(", ")}.`,
    run?.reply && `That agent's last words, which nobody has verified:\n${run.reply}`,
  ];
  return withoutPlaceholders(parts.flatMap((part) => (part ? part.slice(0, SUMMARY_PART) : [])).join("\n\n"));
}
