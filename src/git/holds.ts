// What a task has in the user's repository while it lives: its branch, and a ref that keeps `git gc` from pruning
// the base, whose objects the task borrows.

import { existsSync } from "node:fs";
import { gitLines, gitRecords } from "./git.ts";
import { keepObjects } from "./objects.ts";
import { clash } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { findCommit, isAncestor } from "./repository.ts";
import { changeRefs } from "./state.ts";
import type { Worktree } from "./worktree.ts";

/** All refs under this go with the task. */
export function taskRefs(taskId: string): string {
  return `refs/belay/trees/${taskId}/`;
}

/**
 * Moves the ref to a new base, and the branch too if it has no commits. The task keeps its own copy of what that lets
 * go, as after a force-push. Unless `exactly`, a ref that holds the base already stays.
 */
export async function holdBase(
  worktree: Worktree,
  { id, branch }: { id: string; branch: string | null },
  base: string,
  { exactly = false } = {},
): Promise<void> {
  const { repository } = worktree;
  const ref = `${taskRefs(id)}base`;
  const [held = worktree.base, own] = await Promise.all(
    [ref, `refs/heads/${branch}`].map((name) => findCommit(repository, name)),
  );
  if (!(await findCommit(repository, base)) || (!exactly && (await isAncestor(worktree, base, held)))) return;
  await keepObjects(worktree, [held], [base]);
  await changeRefs(repository, [`update ${ref}\0${base}`]);
  if (branch && own === held) await moveBranch(repository, branch, base);
}

/** For a new task. False if someone else has the branch. The base of a fork may be one that only its own store has. */
export async function takeHold({ repository, base }: Worktree, id: string, branch: string): Promise<boolean> {
  try {
    await createBranch(repository, branch, base, [`update ${taskRefs(id)}base\0${base}`]);
    return true;
  } catch (error) {
    // The two refs are made together, so an attempt that was cut off has left both or none.
    if (await hasHold(repository, id)) return true;
    if (await findCommit(repository, `refs/heads/${branch}`)) return false;
    if (await findCommit(repository, base)) throw error;
    return true;
  }
}

export async function hasHold(repository: Repository, taskId: string): Promise<boolean> {
  return Boolean(await findCommit(repository, `${taskRefs(taskId)}base`));
}

/** It fails if the branch exists, and then none of the other `commands` is carried out. */
export function createBranch(
  repository: Repository,
  branch: string,
  commit: string,
  commands: string[],
): Promise<void> {
  return changeRefs(repository, [...commands, `create refs/heads/${branch}\0${commit}`]);
}

export async function letGo(repository: Repository, taskId: string): Promise<void> {
  if (!existsSync(repository.gitDir)) return;
  const names = await gitLines(repository, ["for-each-ref", "--format=%(refname)", taskRefs(taskId)]);
  await changeRefs(
    repository,
    names.map((name) => `delete ${name}`),
  );
}

/** Leaves a branch that is checked out where it is. */
export async function moveBranch(repository: Repository, branch: string, commit: string): Promise<void> {
  if (!(await isCheckedOut(repository, branch)))
    await changeRefs(repository, [`update refs/heads/${branch}\0${commit}`]);
}

/** The same. */
export async function deleteBranch(repository: Repository, branch: string): Promise<void> {
  if (!(await isCheckedOut(repository, branch))) await changeRefs(repository, [`delete refs/heads/${branch}`]);
}

export async function isCheckedOut(repository: Repository, branch: string): Promise<boolean> {
  return (await gitRecords(repository, ["worktree", "list", "--porcelain", "-z"])).includes(
    `branch refs/heads/${branch}`,
  );
}

/** Has a branch lead to a task's commit. A name without the task's id may be someone else's, and is then left alone. */
export async function keepOnBranch(
  { repository, base }: Worktree,
  wanted: string,
  taskId: string,
  commit: string,
): Promise<void> {
  const names = await gitLines(repository, ["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"]);
  const held = await findCommit(repository, `refs/heads/${wanted}`);
  // An earlier delivery left it on the way from the base to this commit.
  const isOwn =
    wanted.includes(taskId) ||
    (held && (await isAncestor(repository, held, commit)) && !(await isAncestor(repository, held, base)));
  const isTaken = !isOwn && names.some((name) => name === wanted || clash(name, wanted));
  await moveBranch(repository, isTaken ? `belay/${taskId}-kept` : wanted, commit);
}
