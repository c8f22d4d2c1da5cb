import { existsSync } from "node:fs";
import { currentTree } from "../evidence/tree.ts";
import { changedPaths, overlap } from "../git/diff.ts";
import { applyWork, mergeWork, type Work } from "../git/merge.ts";
import { findCommit } from "../git/repository.ts";
import type { Conflict } from "../model/task.ts";
import type { Store } from "../store/store.ts";
import { listTasks, type TaskRecord } from "../store/tasks.ts";
import { redactorOf } from "../tasks/history.ts";
import { unmergedWork } from "./base.ts";

interface Live {
  task: TaskRecord;
  work: Work;
  paths: string[];
  /** Of its target. */
  tip: string;
}

/** Trial merges of every task that has unmerged work, with its target and with each other such task. */
export async function findConflicts(
  store: Store,
  newestFirst = listTasks(store),
  signal?: AbortSignal,
): Promise<Conflict[]> {
  const live: Live[] = [];
  for (const task of newestFirst.toReversed()) {
    signal?.throwIfAborted();
    if (!task.worktree || !existsSync(task.worktree.path)) continue;
    const tree = await currentTree(task.worktree, task.id);
    const { delivery } = task.evidence;
    // Its pull request was merged, though this machine's branch may not have that yet.
    if (delivery?.remote && delivery.state === "merged" && delivery.tree === tree) continue;
    const tip = (task.target && (await findCommit(task.repository, `refs/heads/${task.target}`))) || task.baseCommit;
    const work = await unmergedWork(store, task, tree, tip);
    const paths = await changedPaths(task.repository, work.baseCommit, work.tree);
    if (paths.length > 0) live.push({ task, work, paths, tip });
  }
  const conflicts: Conflict[] = [];
  for (const [position, one] of live.entries()) {
    signal?.throwIfAborted();
    const note = (other: string | null, paths: string[]): unknown =>
      paths.length > 0 &&
      conflicts.push({ taskId: one.task.id, with: other, paths: redactorOf(store, one.task.id).data(paths) });
    note(null, (await applyWork(one.task.repository, one.work, one.tip)).conflicts);
    for (const other of live.slice(position + 1)) note(other.task.id, await withEachOther(one, other));
  }
  return conflicts;
}

async function withEachOther(one: Live, other: Live): Promise<string[]> {
  const { repository, target, race } = one.task;
  // Only one task of a race is meant to be merged.
  const rivals = race !== null && race === other.task.race;
  const meet = repository.gitDir === other.task.repository.gitDir && target === other.task.target && !rivals;
  const shared = meet ? overlap(one.paths, other.paths) : [];
  if (shared.length === 0) return [];
  const { conflicts } = await mergeWork(repository, one.work, other.work);
  // Where the bases differ, any other conflict is one with the target.
  return overlap(conflicts, [...shared, ...overlap(other.paths, one.paths)]);
}
