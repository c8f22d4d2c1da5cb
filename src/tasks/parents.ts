import { containsAll, findCommit, isAncestor, type Repository } from "../git/repository.ts";
import { BelayError } from "../model/error.ts";
import { amended } from "../runs/manifest.ts";
import { runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { findTask, getTask, type TaskRecord, tasksWaitingFor, updateTask } from "../store/tasks.ts";
import { mergeOf } from "./history.ts";

type Start = Pick<TaskRecord, "baseCommit" | "target" | "after">;
type Placed = Start & Pick<TaskRecord, "needs">;

/** Where a task starts that comes after others. It waits for those that are not merged, and must hold the rest. */
export async function startAfter(store: Store, repository: Repository, start: Start): Promise<Placed> {
  const parents = start.after.map((reference) => getTask(store, reference));
  let { baseCommit } = start;
  for (const parent of parents) {
    if (parent.repository.gitDir !== repository.gitDir || parent.target !== start.target) {
      const message = `Task ${parent.id} is meant for another repository or branch than this one would be.`;
      throw new BelayError("unrelated-parent", message, `run this in ${parent.repository.path}, with the same base.`, {
        option: "base",
      });
    }
    const commit = mergeOf(parent)?.commit;
    if (!commit || (await isAncestor(repository, commit, baseCommit))) continue;
    if (!(await isAncestor(repository, baseCommit, commit))) {
      const message = `Task ${parent.id} is merged, but the base does not have it.`;
      throw new BelayError("unrelated-parent", message, "pull first, or start from a commit that has it.", {
        option: "base",
      });
    }
    baseCommit = commit;
  }
  const after = [...new Set(parents.filter((parent) => !mergeOf(parent)).map(({ id }) => id))];
  return { ...start, baseCommit, after, needs: parents.flatMap((parent) => mergeOf(parent)?.commit ?? []) };
}

/** A parent that was merged or removed since the task was planned would never release it. */
export function requireStillWaiting(store: Store, parents: string[]): void {
  const gone = parents.map((id) => getTask(store, id)).find((parent) => mergeOf(parent) || parent.removing);
  if (gone) throw new BelayError("task-busy", `Task ${gone.id} was merged or removed just now.`, "run this again.");
}

export function requireNoChildren(store: Store, id: string): void {
  const ids = tasksWaitingFor(store, id).map((child) => child.id);
  if (ids.length > 0)
    throw new BelayError("task-awaited", `Task ${id} is awaited by ${ids.join(", ")}.`, "remove those first.");
}

/** Gives a task that could not start the tip of its target, once that has all that it waited for. */
export async function findParentsWork(store: Store, task: TaskRecord): Promise<void> {
  const { id, repository, target, needs, worktree, baseCommit } = task;
  if (worktree || (await containsAll(repository, baseCommit, needs))) return;
  const tip = await findCommit(repository, `refs/heads/${target}`);
  if (tip && (await containsAll(repository, tip, needs)))
    store.commit(() => updateTask(store, id, { baseCommit: tip, startTree: tip }));
}

/** For a task that has no worktree yet. Call it inside a transaction. */
export function moveStart(store: Store, id: string, start: Pick<TaskRecord, "baseCommit"> & Partial<TaskRecord>): void {
  const { baseCommit } = start;
  updateTask(store, id, { ...start, startTree: baseCommit });
  // None of these runs has started, so no journal names the earlier digest.
  for (const { id: run, manifest } of runsOf(store, id))
    if (manifest)
      updateRun(store, run, { manifest: amended(manifest, { workspace: { ...manifest.workspace, baseCommit } }) });
}

/** Those whose work the task still builds on, and that are not merged. */
export function unmergedParents(
  store: Store,
  { stack, baseCommit }: TaskRecord,
): { task: TaskRecord; commit: string }[] {
  const parents = stack?.base === baseCommit ? stack.parents : [];
  return parents.flatMap(({ id, commit }) => {
    const task = findTask(store, id);
    return task && !mergeOf(task) ? { task, commit } : [];
  });
}
