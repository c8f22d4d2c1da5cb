import { existsSync } from "node:fs";
import { join } from "node:path";
import { withTrustedFilters } from "../git/filters.ts";
import { git } from "../git/git.ts";
import { unpinTrees } from "../git/pins.ts";
import { attachBranch, createWorktree, deleteUnusedBranch, discardWorktree, type Worktree } from "../git/worktree.ts";
import { copyIncluded, findIncluded } from "../layers/included.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { removeFolder } from "../process/remove.ts";
import { guardOutsideGit } from "../sandbox/outside-git.ts";
import { allButAttachments } from "../store/attachments.ts";
import { readPayloads } from "../store/events.ts";
import { exclusively } from "../store/lock.ts";
import { privatePath, worktreePath } from "../store/paths.ts";
import { nextRun, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, updateTask } from "../store/tasks.ts";

/** Gives the task its worktree and branch, whole or not at all. */
export async function provideWorktree(store: Store, task: TaskRecord): Promise<void> {
  if (task.worktree) return;
  // A run that the first release queued has named its place already.
  const path = nextRun(runsOf(store, task.id))?.manifest?.workspace.worktree ?? worktreePath(store, task.id);
  try {
    // A process that was killed here has left half of one. No agent has been in it.
    if (existsSync(path)) await removeWorktree(store, task);
    const worktree = await createWorktree({
      repository: task.repository,
      path,
      index: join(privatePath(store, task.id), "index"),
      base: task.baseCommit,
      exclusively: worktreeLock(store),
    });
    if (task.branch) await attachBranch(worktree, task.branch);
    if (task.startTree !== task.baseCommit)
      await git(await withTrustedFilters(worktree), ["read-tree", "--reset", "-u", task.startTree]);
    await copyIncluded(worktree, await findIncluded(task.repository));
    // Any other gets this before its first turn.
    if (task.settings.sandbox && (task.remote || task.startTree !== task.baseCommit)) await guardOutsideGit(worktree);
    const warnings = [...task.warnings, ...warnOfEmptySubmodules(worktree)];
    store.commit(() => updateTask(store, task.id, { worktree, warnings }));
  } catch (cause) {
    await removeWorktree(store, task);
    const message = `The worktree could not be created: ${toProblem(cause).message}`;
    throw new BelayError("worktree-failed", message, "fix that and try again. Nothing was left behind.", { cause });
  }
}

function warnOfEmptySubmodules({ emptySubmodules, submodules }: Worktree): string[] {
  const fix = "`git submodule update --init --recursive` gets it.";
  const own = emptySubmodules.map(
    (name) => `The submodule ${name} is empty here, because your checkout lacks its commit. ${fix}`,
  );
  return [...own, ...submodules.flatMap(warnOfEmptySubmodules)];
}

/** A branch that has commits of its own stays. */
export async function removeWorktree(
  store: Store,
  { id, repository, worktree, branch, baseCommit }: TaskRecord,
): Promise<void> {
  await discardWorktree(repository, worktree?.path ?? worktreePath(store, id), baseCommit);
  if (branch && existsSync(repository.gitDir)) await deleteUnusedBranch(repository, branch, baseCommit);
}

/** Whether an agent has had a read-only turn here that did not prove to have changed nothing. */
export function mayHaveChanged(store: Store, taskId: string): boolean {
  return runsOf(store, taskId).some(
    (run) => run.promptSent && readPayloads(store, run.id, "repository.compared")[0]?.changed.length !== 0,
  );
}

/** Removes a checkout that was made for one run, as that run ends. A speaker's changes stay, as evidence. */
export async function releaseCheckout(store: Store, taskId: string): Promise<void> {
  const task = getTask(store, taskId);
  const { kind, repository } = task;
  if (kind !== "preview" && kind !== "recipe" && (kind !== "discussion" || mayHaveChanged(store, taskId))) return;
  try {
    await removeWorktree(store, task);
    await unpinTrees(repository, taskId);
    // A discussion's later questions are sent with its attachments.
    for (const path of allButAttachments(store, taskId)) removeFolder(path);
    store.commit(() => updateTask(store, taskId, { worktree: null }));
  } catch {
    // The run must end all the same. What is left goes with the record.
  }
}

export function worktreeLock(store: Store): <T>(step: () => Promise<T>) => Promise<T> {
  return (step) => exclusively(join(store.home, "lock"), step);
}
