import { existsSync } from "node:fs";
import { currentTree } from "../evidence/tree.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { takeIn } from "../git/intake.ts";
import { isAncestor, treeOf } from "../git/repository.ts";
import { savedRef, saveWorktree } from "../git/save.ts";
import { headOf } from "../git/worktree.ts";
import type { Removal } from "../model/task.ts";
import { readPayloads } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask, ownedBy, updateTask } from "../store/tasks.ts";
import { discardTask, forgetTask } from "./create.ts";
import { requireIdle } from "./history.ts";
import { clearAway, openUp } from "./leftovers.ts";
import { requireNoChildren } from "./parents.ts";
import { stopTasks } from "./watch.ts";

type Saved = Pick<Removal, "savedRef" | "keptFolder">;

/** Removes a task's worktree and records, once all that anyone made there is saved. */
export async function removeTask(store: Store, { id }: TaskRecord): Promise<Saved> {
  const task = store.commit(() => {
    requireIdle(store, id);
    requireNoChildren(store, id);
    updateTask(store, id, { removing: 1 });
    return getTask(store, id);
  });
  await discardPreviews(store, id);
  const tree = await saveWork(store, task).catch(() => undefined);
  // From here the files go. A second attempt must not save what is left of them over the whole.
  store.commit(() => updateTask(store, id, { worktree: null }));
  const keptFolder = await clearAway(store, task, tree);
  await forgetTask(store, task);
  return { savedRef: tree ? savedRef(id) : null, keptFolder };
}

/** Saves in the user's repository what Git holds of the task. Returns the tree of its files, if it had a worktree. */
export async function saveWork(store: Store, task: TaskRecord): Promise<string | undefined> {
  const { id, title, branch, worktree, evidence } = task;
  if (!worktree) return undefined;
  const runs = runsOf(store, id);
  const checkpoints = runs.flatMap(({ id: run, job, checkpoint }) => [
    ...readPayloads(store, run, "tree.saved").map((saved) => ({
      ...saved,
      label: `Before run ${run} (${job.purpose})`,
    })),
    ...(checkpoint ? [{ ...checkpoint, label: `After run ${run} (${job.purpose})` }] : []),
  ]);
  const isPresent = existsSync(worktree.path);
  if (isPresent) await openUp(worktree.path);
  await takeIn(worktree);
  const tree = isPresent
    ? await currentTree(worktree, id)
    : (checkpoints.at(-1)?.tree ?? (await treeOf(worktree, headOf(worktree))));
  const last = { ...(await takeCheckpoint(worktree, tree)), label: "When it was removed" };
  const { delivery } = evidence;
  const isMerged =
    delivery?.state === "merged" &&
    delivery.tree === tree &&
    (delivery.remote !== null ||
      (await isAncestor(worktree.repository, delivery.commit, `refs/heads/${delivery.branch}`)));
  await saveWorktree(
    { ...worktree, base: last.baseCommit },
    { id, title, branch, isMerged, checkpoints: [...checkpoints, last] },
  );
  return tree;
}

/** Call it once the task is marked as being removed, so that no other can start. */
export async function discardPreviews(store: Store, id: string): Promise<void> {
  await stopTasks(store, ownedBy(store, id));
  for (const preview of ownedBy(store, id)) await discardTask(store, preview);
}
