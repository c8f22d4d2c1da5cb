import { existsSync } from "node:fs";
import { join } from "node:path";
import { ignore, removeLogs } from "../diagnostics/log.ts";
import { currentTree } from "../evidence/tree.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { letGo } from "../git/holds.ts";
import { takeIn } from "../git/intake.ts";
import { isAncestor, treeOf } from "../git/repository.ts";
import { savedRef, saveWorktree } from "../git/save.ts";
import { headOf } from "../git/worktree.ts";
import type { Actor } from "../model/actor.ts";
import { toProblem } from "../model/error.ts";
import type { Removal } from "../model/task.ts";
import { openUp } from "../process/copy.ts";
import { entriesOf } from "../process/paths.ts";
import { readPayloads } from "../store/events.ts";
import { privatePath } from "../store/paths.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { deleteTask, getTask, ownedBy, updateTask } from "../store/tasks.ts";
import { discardTask } from "./create.ts";
import { redactorOf, requireIdle } from "./history.ts";
import { clearAway, removePrivateFiles } from "./leftovers.ts";
import { requireNoChildren } from "./parents.ts";
import { stopTasks } from "./stop.ts";

type Saved = Pick<Removal, "savedRef" | "keptFolder" | "unsaved">;

/** Removes a task's worktree and records, once all that anyone made there is saved. */
export async function removeTask(store: Store, { id }: TaskRecord, actor: Actor): Promise<Saved> {
  const task = store.commit(() => {
    requireIdle(store, id);
    requireNoChildren(store, id);
    updateTask(store, id, { removing: 1 });
    return getTask(store, id);
  });
  await discardPreviews(store, id, actor);
  let unsaved: string | undefined;
  const tree = await saveWork(store, task).catch((error: unknown) => {
    unsaved = redactorOf(store, id).text(toProblem(error).message);
    return undefined;
  });
  // From here the files go. A second attempt must not save what is left of them over the whole.
  store.commit(() => updateTask(store, id, { worktree: null }));
  const keptFolder = await clearAway(store, task, tree);
  await letGo(task.repository, id).catch(ignore("its repository may be gone"));
  removeLogs(store.home, id);
  removePrivateFiles(
    store,
    task,
    entriesOf(privatePath(store, id)).map(({ name }) => join(privatePath(store, id), name)),
  );
  store.commit(() => deleteTask(store, id));
  return { savedRef: tree ? savedRef(id) : null, keptFolder, ...(unsaved && { unsaved }) };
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
  if (isPresent) await openUp(worktree.path, { files: true });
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
export async function discardPreviews(store: Store, id: string, actor: Actor): Promise<void> {
  await stopTasks(store, ownedBy(store, id), actor);
  for (const preview of ownedBy(store, id)) await discardTask(store, preview);
}
