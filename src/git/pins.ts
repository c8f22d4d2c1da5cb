import { existsSync } from "node:fs";
import { type GitPlace, git } from "./git.ts";
import type { Repository } from "./repository.ts";

const prefix = (taskId: string): string => `refs/belay/trees/${taskId}/`;

/** Keeps a tree that evidence names from `git gc`. A ref to a tree stays out of `git log --all`. */
export async function pinTree(repository: GitPlace, taskId: string, tree: string): Promise<void> {
  await git(repository, ["update-ref", prefix(taskId) + tree, tree]);
}

export async function unpinTrees(repository: Repository, taskId: string): Promise<void> {
  if (!existsSync(repository.gitDir)) return;
  const input = await git(repository, ["for-each-ref", "--format=delete %(refname)", prefix(taskId)]);
  if (input) await git(repository, ["update-ref", "--stdin"], { input });
}
