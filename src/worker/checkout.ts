// A task's worktree on a worker. It outlasts a run, because an agent's session and what setup installed belong to it.
import { existsSync, rmSync } from "node:fs";
import type { Order } from "../fleet/protocol.ts";
import { git } from "../git/git.ts";
import { applyWork } from "../git/merge.ts";
import { unpinTrees } from "../git/pins.ts";
import { findCommit, type Repository, treeOf } from "../git/repository.ts";
import { restoreTree, setHead } from "../git/restore.ts";
import { snapshot } from "../git/snapshot.ts";
import { createWorktree, discardWorktree, type Worktree } from "../git/worktree.ts";
import { readNote, writeNote } from "../process/note.ts";
import { removeFolder } from "../process/remove.ts";
import type { Places } from "./places.ts";

export interface Checkout {
  worktree: Worktree;
  /** What the board sent, as this machine's Git reads it. The run's work is whatever differs from it. */
  start: string;
  /** It was made for this run, so setup has not been in it. */
  fresh: boolean;
  warnings: string[];
}

/** Holds a run's files until the board has them. */
export function unreturnedRef(runId: string): string {
  return `refs/belay/unreturned/${runId}`;
}

/** Makes the worktree hold the order's files. Every earlier run's are under a ref by now, so none are lost. */
export async function checkOut(
  places: Places,
  taskId: string,
  repository: Repository,
  order: Order,
): Promise<Checkout> {
  const { baseCommit: base, tree, branch } = order;
  const note = places.task(taskId, "worktree.json");
  const path = places.worktree(taskId);
  const kept = existsSync(path) ? readNote<Worktree>(note) : undefined;
  const make = async (): Promise<Worktree> => {
    rmSync(note, { force: true });
    await discardWorktree(repository, path, base);
    const exclusively = <T>(step: () => Promise<T>): Promise<T> => places.locked("worktrees", step);
    return createWorktree({ repository, path, base, index: places.task(taskId, "index"), exclusively });
  };
  const worktree = kept ? { ...kept, base } : await make();
  if (branch) await git(worktree, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await setHead(worktree, base);
  writeNote(note, worktree, { flush: true });

  let start = kept ? await snapshot(worktree) : await treeOf(repository, base);
  if (start !== tree) {
    await restoreTree(worktree, start, tree);
    start = await snapshot(worktree);
  }
  const warnings = order.unreturned ? await takeUp(worktree, start, order.unreturned) : [];
  return { worktree, start, fresh: !kept, warnings };
}

/** Adds the edits of a run whose files never reached the board. Returns what the person should know. */
async function takeUp(worktree: Worktree, start: string, runId: string): Promise<string[]> {
  const { repository } = worktree;
  const ref = unreturnedRef(runId);
  const commit = await findCommit(repository, ref);
  if (!commit) return [`The edits of run ${runId} are on another worker, so the turn after it went on without them.`];
  const { tree, conflicts } = await applyWork(
    repository,
    { baseCommit: `${commit}^`, tree: `${commit}^{tree}` },
    start,
  );
  if (conflicts.length > 0)
    return [
      `The edits of run ${runId} conflict with newer ones. Its worker keeps them as ${ref} in ${repository.path}.`,
    ];
  await restoreTree(worktree, start, tree);
  return [];
}

/** Frees the disk of a task that the board has finished with. Files that never reached the board stay under their ref. */
export async function dropCheckout(places: Places, taskId: string): Promise<void> {
  const worktree = readNote<Worktree>(places.task(taskId, "worktree.json"));
  removeFolder(places.worktree(taskId));
  if (worktree) {
    await discardWorktree(worktree.repository, worktree.path, worktree.base);
    await unpinTrees(worktree.repository, taskId);
  }
  removeFolder(places.task(taskId));
}
