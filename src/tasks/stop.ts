import { setTimeout as sleep } from "node:timers/promises";
import type { Actor, Caller } from "../model/actor.ts";
import { Failure } from "../model/error.ts";
import { requestStop } from "../runs/queue.ts";
import { reconcile } from "../runs/recovery.ts";
import { boardPorts } from "../store/boards.ts";
import { isBusy, liveRunOf } from "../store/runs.ts";
import { POLL_MS, type Store } from "../store/store.ts";

const POLLS_PER_RECOVERY = 10;

/** A supervisor that is killed writes nothing more, so whoever waits on one calls `recover` now and then. */
export async function pollWhile(
  mustWait: () => boolean,
  recover: () => Promise<unknown>,
  signal?: AbortSignal,
  pollMs = POLL_MS,
): Promise<void> {
  for (let polls = 1; mustWait(); polls++) {
    await sleep(pollMs, undefined, { signal });
    if (polls % POLLS_PER_RECOVERY === 0) await recover();
  }
}

/** Returns once all their processes have ended. */
export async function stopTasks(store: Store, tasks: { id: string }[], actor: Actor): Promise<void> {
  store.commit(() => {
    for (const { id } of tasks) requestStop(store, id, actor);
  });
  if (tasks.some(({ id }) => liveRunOf(store, id)?.worker) && boardPorts(store).length === 0) {
    const message = "The stop is recorded, but it reaches the worker only through the board, which is not running.";
    throw new Failure("no-board", message, "start `belay board`.");
  }
  await pollWhile(
    () => tasks.some(({ id }) => isBusy(store, id)),
    () => reconcile(store),
  );
}

/** Waits for the task's run to end, and stops it if the caller's signal aborts. */
export async function finishOrStop(store: Store, id: string, { actor, signal }: Caller): Promise<void> {
  try {
    await pollWhile(
      () => isBusy(store, id),
      () => reconcile(store),
      signal,
    );
  } catch (error) {
    await stopTasks(store, [{ id }], actor);
    if (!signal?.aborted) throw error;
  }
}
