import { setTimeout as sleep } from "node:timers/promises";
import type { Event } from "../model/event.ts";
import type { EventOptions } from "../model/options.ts";
import { reconcile } from "../runs/recovery.ts";
import { cursorBefore, readEvents } from "../store/events.ts";
import { liveRunOf, runsOf } from "../store/runs.ts";
import { POLL_MS, type Store } from "../store/store.ts";

const POLLS_PER_RECONCILE = 10;

/** Resolves once the task has no live run. One run's end and the next one's start are a single step, so none is missed. */
export async function untilIdle(store: Store, taskId: string, signal?: AbortSignal): Promise<void> {
  for (let polls = 1; liveRunOf(store, taskId); polls++) await pause(store, polls, signal);
}

export async function* taskEvents(store: Store, taskId: string, options: EventOptions): AsyncGenerator<Event> {
  const from = options.latest ? runsOf(store, taskId).findLast(({ startedAt }) => startedAt !== null) : undefined;
  let cursor = from ? cursorBefore(store, from.id) : 0;
  for (let polls = 1; ; ) {
    options.signal?.throwIfAborted();
    // Both from one moment, or the last events could be written between the two reads.
    const { page, live } = store.read(() => ({
      page: readEvents(store, taskId, cursor, options.omit),
      live: liveRunOf(store, taskId),
    }));
    yield* page.events;
    cursor = page.cursor;
    if (page.events.length > 0) continue;
    if (!options.follow || !live) return;
    await pause(store, polls++, options.signal);
  }
}

/** A supervisor that is killed writes nothing more, so whoever waits on one has to notice. */
async function pause(store: Store, polls: number, signal?: AbortSignal): Promise<void> {
  await sleep(POLL_MS, undefined, { signal });
  if (polls % POLLS_PER_RECONCILE === 0) await reconcile(store);
}
