import { join } from "node:path";
import { ignore, logError, logged } from "../diagnostics/log.ts";
import { currentTree } from "../evidence/tree.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { createWorktree } from "../git/create.ts";
import { deleteBranch, hasHold, holdBase, letGo, takeHold } from "../git/holds.ts";
import type { Landmarks } from "../git/landmarks.ts";
import { noteLandmarks } from "../git/landmarks.ts";
import { noteEverLent } from "../git/lent.ts";
import { containsAll } from "../git/repository.ts";
import { resetIndex, withBranchRenamed, writeState } from "../git/state.ts";
import { emptySubmodules, submodulesOf } from "../git/submodules.ts";
import type { GitState, Worktree } from "../git/worktree.ts";
import { attachBranch, discardWorktree } from "../git/worktree.ts";
import { copyIncluded, findIncluded } from "../layers/included.ts";
import { BelayError, toProblem } from "../model/error.ts";
import type { Checkpoint } from "../model/evidence.ts";
import { step } from "../model/step.ts";
import { TASK_KINDS } from "../model/task-kinds.ts";
import { readNote } from "../process/note.ts";
import { removeFolder } from "../process/remove.ts";
import { allButAttachments } from "../store/attachments.ts";
import { readPayloads } from "../store/events.ts";
import { objectsPath, privatePath, scratchPath, worktreePath } from "../store/paths.ts";
import { nextRun, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask, updateTask } from "../store/tasks.ts";

/** Where a task's worktree and its Git directory are, or will be. */
export function worktreeFor(store: Store, task: TaskRecord): Worktree {
  const { id, owner, repository, baseCommit, target, settings } = task;
  return {
    // A run that the first release queued has named its place already.
    path: task.worktree?.path ?? nextRun(runsOf(store, id))?.manifest?.workspace.worktree ?? worktreePath(store, id),
    gitDir: join(privatePath(store, id), "git"),
    index: join(privatePath(store, id), "index"),
    objects: objectsPath(store, owner ?? id),
    repository,
    base: baseCommit,
    target,
    confined: settings.sandbox !== null,
  };
}

/** Where a fork has the Git state that it starts with. */
export function startFile(store: Store, taskId: string): string {
  return join(privatePath(store, taskId), "start.json");
}

export interface Start {
  state: GitState;
  landmarks: Landmarks;
  /** The user's files that its commits may have. */
  lent: string[];
}

/** Gives the task its worktree and branch, whole or not at all. */
export async function provideWorktree(store: Store, task: TaskRecord): Promise<void> {
  if (task.worktree) return;
  await requireParentsWork(task);
  const { id, repository, baseCommit } = task;
  const worktree = worktreeFor(store, task);
  try {
    // A process that was killed here has left half of one. No agent has been in it.
    discardWorktree(worktree);
    await createWorktree(worktree, task.startTree);
    const branch = await takeBranch(store, task, worktree);
    const start = readNote<Start>(startFile(store, id));
    noteLandmarks(worktree, start?.landmarks ?? { bases: [baseCommit] });
    if (start) noteEverLent(worktree, start.lent);
    if (branch) attachBranch(worktree, branch);
    if (start) await writeState(worktree, withBranchRenamed(start.state, task.branch, branch));
    else if (task.startTree !== baseCommit) await resetIndex(worktree, baseCommit);
    await copyIncluded(worktree, await findIncluded(repository));
    const warnings = [...task.warnings, ...warnOfEmptySubmodules(worktree)];
    store.commit(() => updateTask(store, id, { worktree, warnings }));
  } catch (cause) {
    discardWorktree(worktree);
    await giveBranchBack(getTask(store, id)).catch(ignore("its repository may be gone"));
    const message = `The worktree could not be created: ${toProblem(cause).message}`;
    throw new BelayError("worktree-failed", message, "fix that and try again. Nothing was left behind.", { cause });
  }
}

/** If someone has taken the name since the task was written, the branch gets the task's id too. */
async function takeBranch(store: Store, { id, branch }: TaskRecord, worktree: Worktree): Promise<string | null> {
  if (!branch || (await takeHold(worktree, id, branch))) return branch;
  // Stored first, so that the task never takes another's branch for its own.
  store.commit(() => updateTask(store, id, { branch: `${branch}-${id}` }));
  return takeBranch(store, getTask(store, id), worktree);
}

async function giveBranchBack({ id, repository, branch }: TaskRecord): Promise<void> {
  if (!branch || !(await hasHold(repository, id))) return;
  await deleteBranch(repository, branch);
  await letGo(repository, id);
}

/** One of them may have been merged here and another on a forge. */
async function requireParentsWork({ id, repository, baseCommit, needs, target }: TaskRecord): Promise<void> {
  if (await containsAll(repository, baseCommit, needs)) return;
  const message = `No one commit of ${target} has all the work that task ${id} waited for.`;
  throw new BelayError("unrelated-parent", message, "pull, then retry.", { next: step("retry", id) });
}

function warnOfEmptySubmodules(worktree: Worktree): string[] {
  const fix = "`git submodule update --init --recursive` gets it.";
  const own = emptySubmodules(worktree).map(
    (name) => `The submodule ${name} is empty here, because your checkout lacks its commit. ${fix}`,
  );
  return [...own, ...submodulesOf(worktree).flatMap(warnOfEmptySubmodules)];
}

/** What a run leaves. The turn's outcome stands even if Git's state cannot be read. */
export async function checkpointOf(store: Store, taskId: string, tree: string | null): Promise<Checkpoint | null> {
  const { worktree, branch, baseCommit } = getTask(store, taskId);
  if (tree === null) return null;
  try {
    const checkpoint = worktree && (await takeCheckpoint(worktree, tree));
    if (checkpoint && branch && checkpoint.baseCommit !== baseCommit)
      await holdBase(worktree, { id: taskId, branch }, checkpoint.baseCommit);
    return checkpoint ?? { tree, baseCommit };
  } catch (error) {
    logError("taking a checkpoint", error);
    return { tree, baseCommit };
  }
}

/** The same, for a run that has not read the worktree itself. */
export async function checkpointNow(store: Store, taskId: string): Promise<Checkpoint | null> {
  const { worktree } = getTask(store, taskId);
  const read = async (): Promise<string | null> => worktree && currentTree(worktree, taskId);
  return checkpointOf(store, taskId, (await read().catch(logged("reading the worktree"))) ?? null);
}

/** Whether an agent has had a read-only turn here that did not prove to have changed nothing. */
export function mayHaveChanged(store: Store, taskId: string): boolean {
  return runsOf(store, taskId).some(
    (run) => run.promptSent && readPayloads(store, run.id, "repository.compared")[0]?.changed.length !== 0,
  );
}

/** Removes what was made for one run, before the transaction that ends it: its scratch files, and perhaps its worktree. */
export function releaseFiles(store: Store, taskId: string): void {
  removeFolder(scratchPath(store, taskId));
  const task = getTask(store, taskId);
  const { worktreeEnds } = TASK_KINDS[task.kind];
  if (worktreeEnds === "with-record" || (worktreeEnds === "if-unchanged" && mayHaveChanged(store, taskId))) return;
  try {
    discardWorktree(worktreeFor(store, task));
    // A discussion's later questions are sent with its attachments.
    for (const path of allButAttachments(store, taskId)) removeFolder(path);
    store.commit(() => updateTask(store, taskId, { worktree: null }));
  } catch (error) {
    logError("removing a run's worktree", error);
    // The run must end all the same. What is left goes with the record.
  }
}
