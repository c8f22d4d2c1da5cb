// A task's worktree on a worker. It outlasts a run, because an agent's session and what setup installed belong to it.

import { existsSync, rmSync } from "node:fs";
import type { Order } from "../cluster/protocol.ts";
import { createWorktree } from "../git/create.ts";
import { followRepository } from "../git/directory.ts";
import { letGo } from "../git/holds.ts";
import { takeIn } from "../git/intake.ts";
import { noteLandmarks } from "../git/landmarks.ts";
import type { LinkedWorktree } from "../git/linked.ts";
import { convertLinked, forgetLinked } from "../git/linked.ts";
import { applyWork } from "../git/merge.ts";
import { inStore } from "../git/objects.ts";
import { findCommit, type Repository } from "../git/repository.ts";
import { advanceTree, withObstacles } from "../git/restore.ts";
import { snapshot } from "../git/snapshot.ts";
import { readState, writeState } from "../git/state.ts";
import { discardWorktree, type Worktree } from "../git/worktree.ts";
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
  const { baseCommit: base, tree, state, target } = order;
  const note = places.task(taskId, "worktree.json");
  const worktree: Worktree = {
    path: places.worktree(taskId),
    gitDir: places.task(taskId, "git"),
    index: places.task(taskId, "index"),
    objects: places.task(taskId, "store/objects"),
    repository,
    base,
    target: target?.name ?? null,
    confined: true,
  };
  const kept = existsSync(worktree.path) ? readNote<Worktree | LinkedWorktree>(note) : undefined;
  if (!kept) {
    rmSync(note, { force: true });
    discardWorktree(worktree);
    await createWorktree(worktree, tree);
  } else if ("submodules" in kept) {
    await convertLinked(kept, worktree, order.branch);
    forgetLinked(kept);
  }
  writeNote(note, worktree, { flush: true });
  if (kept) {
    await followRepository(worktree);
    await takeIn(worktree);
    await advanceTree(worktree, await withObstacles(worktree, await snapshot(worktree), tree), tree);
  }
  noteLandmarks(worktree, order.landmarks, { afresh: true });
  await writeState(worktree, state, await readState(worktree));
  const start = await snapshot(worktree);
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
    inStore(worktree),
    { baseCommit: `${commit}^`, tree: `${commit}^{tree}` },
    start,
  );
  if (conflicts.length > 0)
    return [
      `The edits of run ${runId} conflict with newer ones. Its worker keeps them as ${ref} in ${repository.path}.`,
    ];
  await advanceTree(worktree, start, tree);
  return [];
}

/** Frees the disk of a task that the board has finished with. Files that never reached the board stay under their ref. */
export async function dropCheckout(places: Places, taskId: string): Promise<void> {
  const worktree = readNote<Worktree>(places.task(taskId, "worktree.json"));
  removeFolder(places.worktree(taskId));
  if (worktree) await letGo(worktree.repository, taskId);
  removeFolder(places.task(taskId));
}
