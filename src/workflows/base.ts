import { commitTree } from "../git/git.ts";
import type { Work } from "../git/merge.ts";
import { findCommit } from "../git/repository.ts";
import { BelayError } from "../model/error.ts";
import { readPayloads } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";

/** What of a task's tree is yet to be merged. After a merge that is what changed since, until an update moves the base. */
export async function unmergedWork(store: Store, task: TaskRecord, tree: string): Promise<Work> {
  const { id, repository, baseCommit } = task;
  const merged = runsOf(store, id)
    .filter(({ checkpoint }) => checkpoint?.baseCommit === baseCommit)
    .flatMap((run) => readPayloads(store, run.id, "delivery.updated"))
    .findLast(({ state }) => state === "merged");
  return { tree, baseCommit: merged ? await commitTree(repository, merged.tree, baseCommit, "Merged") : baseCommit };
}

export function targetOf({ id, target }: TaskRecord, wanted: string | undefined, flag: string): string {
  const branch = wanted ?? target;
  if (branch) return branch;
  throw new BelayError("no-target", `Task ${id} did not start from a branch.`, `name one with ${flag}.`);
}

export async function tipOf({ repository }: TaskRecord, branch: string): Promise<string> {
  const tip = await findCommit(repository, `refs/heads/${branch}`);
  if (tip) return tip;
  throw new BelayError(
    "no-target",
    `There is no branch "${branch}" in ${repository.path}.`,
    "create it, or name another.",
  );
}
