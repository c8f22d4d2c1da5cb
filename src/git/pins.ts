import { existsSync } from "node:fs";
import { type GitPlace, git } from "./git.ts";
import type { Repository } from "./repository.ts";

/** All refs under this go with the task. */
export function taskRefs(taskId: string): string {
  return `refs/belay/trees/${taskId}/`;
}

/** Keeps a tree that evidence names from `git gc`. A ref to a tree stays out of `git log --all`. */
export async function pinTree(repository: GitPlace, taskId: string, tree: string): Promise<void> {
  await git(repository, ["update-ref", taskRefs(taskId) + tree, tree]);
}

export async function unpinTrees(repository: Repository, taskId: string): Promise<void> {
  if (!existsSync(repository.gitDir)) return;
  const input = await git(repository, ["for-each-ref", "--format=delete %(refname)", taskRefs(taskId)]);
  if (input) await git(repository, ["update-ref", "--stdin"], { input });
}
