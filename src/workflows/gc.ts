import { existsSync } from "node:fs";
import { during } from "../diagnostics/progress.ts";
import { lookAt } from "../evidence/tree.ts";
import { letGo } from "../git/holds.ts";
import { isAncestor } from "../git/repository.ts";
import { reclaimLayers } from "../layers/shelf.ts";
import type { Actor } from "../model/actor.ts";
import { toProblem } from "../model/error.ts";
import type { Reclaimed } from "../model/task.ts";
import { kindsWith } from "../model/task-kinds.ts";
import { relocate } from "../runs/mending.ts";
import { mayHaveChanged } from "../runs/workspace.ts";
import { allButAttachments } from "../store/attachments.ts";
import { layersPath, shelvesPath, worktreePath } from "../store/paths.ts";
import { isBusy, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, listTasks, type TaskRecord, tasksOfKind, updateTask } from "../store/tasks.ts";
import { discardTask } from "../tasks/create.ts";
import { clearAway, removePrivateFiles } from "../tasks/leftovers.ts";
import { discardPreviews, saveWork } from "../tasks/remove.ts";

/** Whoever asked for such a turn takes its answer within moments, unless it was killed. */
const ABANDONED_MS = 60_000;

/** Removes the worktrees and layers of merged tasks, whose records stay, and the shared layers that no task uses. */
export async function reclaim(store: Store, dryRun: boolean, actor: Actor): Promise<Reclaimed> {
  const result: Omit<Reclaimed, "layerBytes"> = { archived: [], kept: [], keptFolders: [] };
  for (const known of listTasks(store)) {
    const task = await relocate(store, known);
    if (task.archived && !existsSync(worktreePath(store, task.id))) continue;
    const attempt = dryRun ? reasonToKeep(store, task) : archive(store, task.id, result.keptFolders, actor);
    const reason = await during(`Reclaiming task ${task.id}`, () => attempt).catch(
      (error: unknown) => toProblem(error).message,
    );
    if (reason) result.kept.push({ id: task.id, reason });
    else result.archived.push(task.id);
  }
  for (const { id } of dryRun ? [] : kindsWith("isTemporary").flatMap((kind) => tasksOfKind(store, kind))) {
    const ended = runsOf(store, id).every(({ endedAt }) => endedAt && Date.now() - Date.parse(endedAt) > ABANDONED_MS);
    if (ended) await disposeOf(store, id);
  }
  const leaving = result.archived.map((id) => layersPath(store, id));
  return { ...result, layerBytes: await reclaimLayers(shelvesPath(store), dryRun, leaving) };
}

/** Removes a disposable checkout. One that a refinement may have changed becomes a task to look at, and false is returned. */
export async function disposeOf(store: Store, id: string): Promise<boolean> {
  const task = getTask(store, id);
  if (task.kind === "refinement" && mayHaveChanged(store, id)) {
    store.commit(() => updateTask(store, id, { kind: "task" }));
    return false;
  }
  await discardTask(store, task);
  return true;
}

async function reasonToKeep(store: Store, task: TaskRecord): Promise<string | undefined> {
  const { id, worktree, repository, archived, evidence } = task;
  const { delivery } = evidence;
  if (archived) return undefined;
  if (isBusy(store, id)) return "it has a run in progress";
  if (delivery?.state !== "merged" || !worktree) return "it is not merged";
  if (existsSync(worktree.path) && (await lookAt(worktree, id, async (_, { tree }) => tree)) !== delivery.tree)
    return "it has changed since its merge";
  const undone = !delivery.remote && !(await isAncestor(repository, delivery.commit, `refs/heads/${delivery.branch}`));
  return undone ? `its merge is no longer on ${delivery.branch}` : undefined;
}

async function archive(store: Store, id: string, keptFolders: string[], actor: Actor): Promise<string | undefined> {
  const first = await reasonToKeep(store, getTask(store, id));
  if (first) return first;
  // No run can start from here on, so the second look is final.
  store.commit(() => updateTask(store, id, { removing: 1 }));
  const task = getTask(store, id);
  let tree: string | undefined;
  try {
    const reason = await reasonToKeep(store, task);
    if (reason) return reason;
    tree = await saveWork(store, task);
    await discardPreviews(store, id, actor);
    store.commit(() => updateTask(store, id, { archived: 1, worktree: null }));
  } finally {
    store.commit(() => updateTask(store, id, { removing: 0 }));
  }
  const keptFolder = await clearAway(store, task, tree);
  if (keptFolder) keptFolders.push(keptFolder);
  await letGo(task.repository, id);
  removePrivateFiles(store, task, allButAttachments(store, id));
  return undefined;
}
