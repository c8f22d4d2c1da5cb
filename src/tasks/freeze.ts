// Files as they are at one moment, for work that starts from them while their owner goes on editing.

import { join, resolve } from "node:path";
import { currentTree, currentWork } from "../evidence/tree.ts";
import { takeCheckpoint } from "../git/checkpoint.ts";
import { commitTree } from "../git/git.ts";
import { cloneStore, objectsOf, openStore } from "../git/objects.ts";
import { locateRepository, treeOf } from "../git/repository.ts";
import { snapshotCheckout } from "../git/snapshot.ts";
import type { Worktree } from "../git/worktree.ts";
import { type Caller, isKeptConfined } from "../model/actor.ts";
import type { RunOptions } from "../model/options.ts";
import { objectsPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask } from "../store/tasks.ts";
import { mergeOf, worktreeOf } from "./history.ts";

/** A commit of the user's checkout as it is now. Only a person's request shows an agent their uncommitted work. */
export async function freezeCheckout(
  objects: string,
  { cwd, actor }: Pick<RunOptions, "cwd"> & Caller,
  head: string,
): Promise<string> {
  const { repository, checkout } = await locateRepository(resolve(cwd ?? "."));
  openStore(objects, [join(checkout.gitDir ?? "", "objects"), objectsOf(repository)]);
  if (checkout.path === repository.gitDir || isKeptConfined(actor)) return head;
  return snapshotCheckout({ ...checkout, objects }, head);
}

/** The same, of a task's worktree. */
export async function freezeTask(objects: string, worktree: Worktree, taskId: string): Promise<string> {
  const { tree, baseCommit } = await currentWork(worktree, taskId);
  const commit = await commitTree(worktree, tree, baseCommit, "The task's work");
  if (objects !== worktree.objects) cloneStore(worktree.objects, objects);
  return commit;
}

/** Has a new task start from uncommitted work or from another task's files, if that was asked for. They count as its changes. */
export async function withStartFiles<Planned extends { task: TaskRecord }>(
  store: Store,
  planned: Planned,
  options: Pick<RunOptions, "withChanges" | "cwd"> & Caller & { filesOf?: string | undefined },
): Promise<Planned> {
  const { task } = planned;
  const { withChanges, filesOf } = options;
  const objects = objectsPath(store, task.id);
  if (withChanges) {
    const commit = await freezeCheckout(objects, options, task.baseCommit);
    const place = { ...task.repository, objects };
    const [tree, clean] = await Promise.all([treeOf(place, commit), treeOf(place, task.baseCommit)]);
    return tree === clean ? planned : { ...planned, task: { ...task, startTree: tree } };
  }
  const source = filesOf && getTask(store, filesOf);
  if (!source || source.repository.gitDir !== task.repository.gitDir) return planned;
  const worktree = worktreeOf(store, source);
  const { tree, baseCommit } = await takeCheckpoint(worktree, await currentTree(worktree, source.id));
  if (mergeOf(source)?.tree === tree) return planned;
  cloneStore(worktree.objects, objects);
  return { ...planned, task: { ...task, baseCommit, startTree: tree, target: source.target, parent: source.id } };
}
