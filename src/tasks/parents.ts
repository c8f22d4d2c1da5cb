import { isAncestor, type Repository } from "../git/repository.ts";
import { BelayError } from "../model/error.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord, tasksWaitingFor } from "../store/tasks.ts";

type Start = Pick<TaskRecord, "baseCommit" | "target" | "after">;

/** Where a task starts that comes after others. It waits for those that are not merged, and must hold the rest. */
export async function startAfter(store: Store, repository: Repository, start: Start): Promise<Start> {
  const parents = start.after.map((reference) => getTask(store, reference));
  let { baseCommit } = start;
  for (const parent of parents) {
    if (parent.repository.gitDir !== repository.gitDir || parent.target !== start.target) {
      const message = `Task ${parent.id} is meant for another repository or branch than this one would be.`;
      throw new BelayError("unrelated-parent", message, `run this in ${parent.repository.path}, with the same --base.`);
    }
    const commit = mergeOf(parent);
    if (!commit || (await isAncestor(repository, commit, baseCommit))) continue;
    if (!(await isAncestor(repository, baseCommit, commit))) {
      const message = `Task ${parent.id} is merged, but the base does not have it.`;
      throw new BelayError("unrelated-parent", message, "pull first, or give --base a commit that has it.");
    }
    baseCommit = commit;
  }
  const after = [...new Set(parents.filter((parent) => !mergeOf(parent)).map(({ id }) => id))];
  return { ...start, baseCommit, after };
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

function mergeOf({ evidence: { delivery } }: TaskRecord): string | undefined {
  return delivery?.state === "merged" ? delivery.commit : undefined;
}
