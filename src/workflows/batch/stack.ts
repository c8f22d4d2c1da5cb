// A task whose parents are not merged starts from a commit that has all their work.

import { currentWork } from "../../evidence/tree.ts";
import { commitTree, gitLine } from "../../git/git.ts";
import { applyWork } from "../../git/merge.ts";
import { cloneStore, type InStore, objectsOf, openStore } from "../../git/objects.ts";
import { isAncestor } from "../../git/repository.ts";
import { nameSome } from "../../model/abridge.ts";
import { BelayError } from "../../model/error.ts";
import { step } from "../../model/step.ts";
import { objectsPath } from "../../store/paths.ts";
import { runsOf, stepsAmong } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask, type TaskRecord } from "../../store/tasks.ts";
import { worktreeOf } from "../../tasks/history.ts";

export type Stack = NonNullable<TaskRecord["stack"]>;

/** It only adds objects to the task's own store. `nameOf` says what the batch calls a parent. */
export async function stackFor(store: Store, child: TaskRecord, nameOf: (taskId: string) => string): Promise<Stack> {
  const place = { ...child.repository, objects: objectsPath(store, child.id) };
  openStore(place.objects, [objectsOf(child.repository)]);
  const parents: Stack["parents"] = [];
  for (const id of child.after) parents.push({ id, commit: await commitOf(store, getTask(store, id), place) });
  // Its own base has the parents that were merged.
  let base = child.needs.length > 0 ? child.baseCommit : undefined;
  for (const { id, commit } of parents) {
    const joined = base ? await join(place, base, commit) : commit;
    if (typeof joined !== "string") {
      const message = `The work of ${nameOf(id)} conflicts with the rest of what this task builds on, in ${nameSome(joined, 5)}.`;
      throw new BelayError("merge-conflict", message, "have one of them change that, or merge them.", {
        next: step("show", id),
      });
    }
    base = joined;
  }
  return { base: base ?? child.baseCommit, parents };
}

/** What was pushed, or else the files with which it passed. */
async function commitOf(store: Store, parent: TaskRecord, place: InStore): Promise<string> {
  const { delivery } = parent.evidence;
  const worktree = worktreeOf(store, parent);
  if (delivery?.state === "pushed") {
    cloneStore(worktree.objects, place.objects);
    return delivery.commit;
  }
  // A run on a full disk leaves no checkpoint. Reading the files adds objects, so it comes before the clone.
  const { tree, baseCommit } =
    stepsAmong(runsOf(store, parent.id)).at(-1)?.checkpoint ?? (await currentWork(worktree, parent.id));
  cloneStore(worktree.objects, place.objects);
  return commitTree(place, tree, baseCommit, `The work of task ${parent.id}\n`);
}

/** A commit that has both, or the files in which they conflict. */
async function join(place: InStore, one: string, other: string): Promise<string | string[]> {
  if (await isAncestor(place, other, one)) return one;
  if (await isAncestor(place, one, other)) return other;
  const baseCommit = await gitLine(place, ["merge-base", one, other]);
  const { tree, conflicts } = await applyWork(place, { baseCommit, tree: `${other}^{tree}` }, one);
  return conflicts.length > 0
    ? conflicts
    : commitTree(place, tree, [one, other], "Join the work that the task builds on\n");
}
