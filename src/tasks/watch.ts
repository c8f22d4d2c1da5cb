import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../model/error.ts";
import type { Event } from "../model/event.ts";
import type { EventOptions } from "../model/options.ts";
import { requestStop } from "../runs/queue.ts";
import { reconcile } from "../runs/recovery.ts";
import { boardPorts } from "../store/boards.ts";
import { cursorBefore, readEvents } from "../store/events.ts";
import { isBusy, liveRunOf, nextRun, runsOf } from "../store/runs.ts";
import { POLL_MS, type Store } from "../store/store.ts";

const POLLS_PER_RECONCILE = 10;

/** Resolves once the task has no live or queued run. */
export async function untilIdle(store: Store, taskId: string, signal?: AbortSignal): Promise<void> {
  for (let polls = 1; isBusy(store, taskId); polls++) await pause(store, polls, signal);
}

export async function* taskEvents(store: Store, taskId: string, options: EventOptions): AsyncGenerator<Event> {
  let cursor = options.latest ? store.read(() => latestCursor(store, taskId)) : 0;
  for (let polls = 1; ; ) {
    options.signal?.throwIfAborted();
    // Both from one moment, or the last events could be written between the two reads.
    const { page, live } = store.read(() => ({
      page: readEvents(store, taskId, cursor, options.omit),
      live: isBusy(store, taskId),
    }));
    yield* page.map(({ event }) => event);
    cursor = page.at(-1)?.cursor ?? cursor;
    if (page.length > 0) continue;
    if (!options.follow || !live) return;
    await pause(store, polls++, options.signal);
  }
}

function latestCursor(store: Store, taskId: string): number {
  const runs = runsOf(store, taskId);
  const from = nextRun(runs) ?? runs.findLast(({ startedAt }) => startedAt !== null);
  return from ? cursorBefore(store, from.id) : 0;
}

/** A supervisor that is killed writes nothing more, so whoever waits on one has to notice. */
async function pause(store: Store, polls: number, signal?: AbortSignal): Promise<void> {
  await sleep(POLL_MS, undefined, { signal });
  if (polls % POLLS_PER_RECONCILE === 0) await reconcile(store);
}

/** Returns once all their processes have ended. */
export async function stopTasks(store: Store, tasks: { id: string }[]): Promise<void> {
  store.commit(() => {
    for (const { id } of tasks) requestStop(store, id);
  });
  if (tasks.some(({ id }) => liveRunOf(store, id)?.worker) && boardPorts(store).length === 0) {
    const message = "The stop is recorded, but it reaches the worker only through the board, which is not running.";
    throw new Failure("no-board", message, "start `belay board`.");
  }
  for (const { id } of tasks) await untilIdle(store, id);
}
