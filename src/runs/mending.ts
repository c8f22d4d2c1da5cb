// Keeps a task's record true of a repository that has moved, and of a worktree that the first release made.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { ignore, logged } from "../diagnostics/log.ts";
import { followRepository } from "../git/directory.ts";
import type { LinkedWorktree } from "../git/linked.ts";
import { convertLinked, forgetLinked } from "../git/linked.ts";
import type { Repository } from "../git/repository.ts";
import { findCommit, locateRepository, mainCheckout } from "../git/repository.ts";
import { lenderOf, noteSubmodule, submodulesOf } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import { exclusively } from "../store/lock.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { getTask, tasksWithLinkedWorktrees, updateTask } from "../store/tasks.ts";
import { worktreeFor } from "./workspace.ts";

/** Each is tried again later if it fails, as while its repository is away. */
export async function convertWorktrees(store: Store): Promise<void> {
  await exclusively(join(store.home, "lock"), async () => {
    for (const task of tasksWithLinkedWorktrees(store))
      await convert(store, task).catch(logged("converting a worktree"));
  });
}

async function convert(store: Store, task: TaskRecord): Promise<void> {
  const { id, repository, branch } = task;
  const linked = { ...(task.worktree as unknown as LinkedWorktree), repository };
  if (!existsSync(repository.gitDir)) return;
  const worktree = worktreeFor(store, task);
  await convertLinked(linked, worktree, branch);
  store.commit(() => updateTask(store, id, { worktree }));
  forgetLinked(linked);
}

/** If the task's checkout is gone, gives it another of the same repository, or the repository of `cwd` if that fits. */
export async function relocate(store: Store, task: TaskRecord, cwd = process.cwd()): Promise<TaskRecord> {
  const { id, repository: old } = task;
  if (existsSync(old.path) && existsSync(old.gitDir)) return task;
  const found = await findAgain(task, cwd).catch(ignore("this folder need not be its repository"));
  if (!found) return task;
  const repository = {
    ...found,
    ...(old.sparse && { sparse: { ...old.sparse, file: old.sparse.file.replace(old.gitDir, () => found.gitDir) } }),
  };
  const worktree = task.worktree && { ...task.worktree, repository };
  if (worktree?.objects) await moveLenders(worktree);
  store.commit(() => updateTask(store, id, { repository, worktree }));
  await convertWorktrees(store);
  return getTask(store, id);
}

async function findAgain({ repository, baseCommit, branch }: TaskRecord, cwd: string): Promise<Repository | undefined> {
  if (existsSync(repository.gitDir)) return { gitDir: repository.gitDir, path: await mainCheckout(repository.gitDir) };
  const here = (await locateRepository(cwd)).repository;
  const isSame = (await findCommit(here, `refs/heads/${branch}`)) ?? (await findCommit(here, baseCommit));
  return isSame ? here : undefined;
}

async function moveLenders(worktree: Worktree): Promise<void> {
  const follow = async (parent: Worktree): Promise<void> => {
    for (const { name, base, repository: old } of submodulesOf(parent))
      noteSubmodule(parent, name, { base, repository: (await lenderOf(parent.repository, name)) ?? old });
    for (const submodule of submodulesOf(parent)) await follow(submodule);
  };
  await follow(worktree);
  await followRepository(worktree);
}
