import { existsSync } from "node:fs";
import { snapshot } from "../git/snapshot.ts";
import { saveTree } from "../git/worktree.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { removeWorktree } from "../runs/workspace.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, ownedBy, type TaskRecord, updateTask } from "../store/tasks.ts";
import { discardTask, forgetTask } from "./create.ts";
import { requireIdle } from "./history.ts";
import { requireNoChildren } from "./parents.ts";
import { stopTasks } from "./watch.ts";

/** Removes a task's worktree and records. Returns the ref under which its files were saved first. */
export async function removeTask(store: Store, { id }: TaskRecord): Promise<string | null> {
  const task = store.commit(() => {
    requireIdle(store, id);
    requireNoChildren(store, id);
    updateTask(store, id, { removing: 1 });
    return getTask(store, id);
  });
  const savedRef = await saveWork(store, task).catch((cause: unknown) => {
    store.commit(() => updateTask(store, id, { removing: 0 }));
    const message = `The worktree could not be saved, so nothing was removed: ${toProblem(cause).message}`;
    throw new BelayError("save-failed", message, `fix that, or move ${task.worktree?.path} away yourself.`, { cause });
  });
  await discardPreviews(store, id);
  // From here the files go. A second attempt must not save what is left of them over the whole.
  store.commit(() => updateTask(store, id, { worktree: null }));
  await removeWorktree(store, task);
  await forgetTask(store, task);
  return savedRef;
}

export async function saveWork(store: Store, { id, title, worktree, repository }: TaskRecord): Promise<string | null> {
  if (!worktree) return null;
  const present = existsSync(worktree.path);
  if (!present && !existsSync(repository.gitDir)) return null;
  const tree = present
    ? await snapshot(worktree)
    : runsOf(store, id).findLast((run) => run.checkpoint)?.checkpoint?.tree;
  if (!tree) return null;
  const ref = `refs/belay/saved/${id}`;
  await saveTree(worktree, tree, ref, `${title}\n\nThe worktree of Belay task ${id} when it was removed.\n`);
  return ref;
}

/** Call it once the task is marked as being removed, so that no other can start. */
export async function discardPreviews(store: Store, id: string): Promise<void> {
  await stopTasks(store, ownedBy(store, id));
  for (const preview of ownedBy(store, id)) await discardTask(store, preview);
}
