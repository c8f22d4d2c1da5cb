import { ignore, removeLogs } from "../diagnostics/log.ts";
import { during } from "../diagnostics/progress.ts";
import { NO_EVIDENCE } from "../evidence/ledger.ts";
import { letGo } from "../git/holds.ts";
import { discardWorktree } from "../git/worktree.ts";
import { newId, TASK_ID_LENGTH } from "../model/id.ts";
import { removeFolder } from "../process/remove.ts";
import { dispatch } from "../runs/dispatch.ts";
import { answerFor } from "../runs/ownership.ts";
import type { Standby } from "../runs/standby.ts";
import { provideWorktree, worktreeFor } from "../runs/workspace.ts";
import { privatePath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { deleteTask, hasTask, insertTask, type TaskRecord } from "../store/tasks.ts";
import type { PlannedRun } from "./enqueue.ts";
import { enqueue, startRuns, storeHeldBack } from "./enqueue.ts";
import { requireStillWaiting } from "./parents.ts";

type Origin = Pick<TaskRecord, "title" | "runtime" | "repository" | "target" | "baseCommit" | "settings">;

export function unusedTaskId(store: Store): string {
  const id = newId(TASK_ID_LENGTH);
  return hasTask(store, id) ? unusedTaskId(store) : id;
}

export function newTask(store: Store, origin: Origin & Partial<TaskRecord>): TaskRecord {
  const id = unusedTaskId(store);
  return {
    id,
    kind: "task",
    owner: null,
    isTitled: 0,
    claims: null,
    issue: null,
    course: null,
    batch: null,
    stack: null,
    parent: null,
    readRun: null,
    diffedRun: null,
    port: null,
    branch: null,
    startTree: origin.baseCommit,
    race: null,
    remote: null,
    after: [],
    needs: [],
    forkedFrom: null,
    warnings: [],
    inherited: [],
    notes: [],
    evidence: NO_EVIDENCE,
    worktree: null,
    setupOn: [],
    controls: null,
    controlsRevision: 0,
    seen: null,
    dismissed: null,
    unmerged: 0,
    archived: 0,
    removing: 0,
    ...origin,
  };
}

/** The record comes before the worktree, so that whatever a crash leaves belongs to a task that can be removed. */
export async function createTask(
  store: Store,
  task: TaskRecord,
  firstTurn?: PlannedRun,
  standby?: Standby,
): Promise<void> {
  if (task.remote && firstTurn && task.after.length === 0) {
    // The board would start on the worktree too, as soon as it saw the turn.
    await createTask(store, task);
    return startRuns(store, () => [firstTurn]);
  }
  const claims = enqueue(store, () => {
    requireStillWaiting(store, task.after);
    insertTask(store, task);
    return firstTurn ? [firstTurn] : [];
  });
  const [claim] = claims;
  // Whoever starts a queued run makes its worktree.
  if (firstTurn && !claim) return;
  const provide = (): Promise<void> =>
    provideWorktree(store, task).catch(async (error: unknown) => {
      // The record first: if that fails too, as on a full disk, the task still has its prompt and can be retried.
      store.commit(() => deleteTask(store, task.id));
      await removeOwnFiles(store, task);
      throw error;
    });
  await during("Making the worktree", () => (claim ? answerFor(claim, provide) : provide()));
  await dispatch(store, claims, standby);
}

/** Its first turn is held back, like that of a task which was stopped in the queue. */
export function addToBacklog(store: Store, task: TaskRecord, firstTurn: PlannedRun): void {
  store.commit(() => {
    requireStillWaiting(store, task.after);
    storeHeldBack(store, { ...firstTurn, newTask: task });
  });
}

/** Removes a disposable checkout and its records, without saving anything. */
export async function discardTask(store: Store, task: TaskRecord): Promise<void> {
  discardWorktree(worktreeFor(store, task));
  await removeOwnFiles(store, task);
  store.commit(() => deleteTask(store, task.id));
}

async function removeOwnFiles(store: Store, { id, repository }: TaskRecord): Promise<void> {
  await letGo(repository, id).catch(ignore("its repository may be gone"));
  removeLogs(store.home, id);
  removeFolder(privatePath(store, id));
}
