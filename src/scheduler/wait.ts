import type { Feed, Numbered } from "../model/feed.ts";
import type { Store } from "../store/store.ts";
import { isAtRest } from "../store/waits.ts";
import { pollWhile } from "../tasks/stop.ts";
import { schedule } from "./scheduler.ts";

/** Resolves once the task has no live or queued run, and Belay is not about to give it one. */
export function untilIdle(store: Store, taskId: string, signal?: AbortSignal): Promise<void> {
  return pollWhile(
    () => !isAtRest(store, taskId),
    () => schedule(store),
    signal,
  );
}

/** What a feed has now. With `follow`, it goes on until the feed is over or `signal` aborts. */
export async function* readFeed<Data>(
  store: Store,
  feed: Feed<Data>,
  { follow = false, signal }: { follow?: boolean; signal?: AbortSignal },
): AsyncGenerator<Data> {
  let cursor = feed.after;
  let page: Numbered<Data>[] = [];
  const mustWait = (): boolean =>
    // Both from one moment, or the last records could be written between the two reads.
    store.read(() => {
      page = feed.read(cursor);
      return page.length === 0 && follow && !feed.isOver?.();
    });
  do {
    signal?.throwIfAborted();
    await pollWhile(mustWait, () => schedule(store), signal);
    yield* page.map(({ data }) => data);
    cursor = page.at(-1)?.cursor ?? cursor;
  } while (page.length > 0);
}
