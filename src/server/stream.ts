import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Feed } from "../model/feed.ts";
import { POLL_MS } from "../store/store.ts";

/** For a second after a record more are likely, so a reader looks more often. */
const EAGER_MS = 1000;
const EAGER_POLL_MS = 10;
const HEARTBEAT_MS = 15_000;

/** Nothing is read ahead of what the client has taken, so a slow one costs no memory. */
export function streamFeed(context: Context, feed: Feed<unknown>, isCutOff?: () => boolean): Response {
  // Or nginx would hold the records back.
  context.header("x-accel-buffering", "no");
  return streamSSE(context, async (stream) => {
    let cursor = feed.after;
    // The id alone tells a reader where it began, in case it is cut off before the first record.
    await stream.write(`id: ${cursor}\n\n`);
    for (let quiet = 0; !stream.aborted && !isCutOff?.(); ) {
      const records = feed.read(cursor);
      cursor = records.at(-1)?.cursor ?? cursor;
      const pause = quiet < EAGER_MS ? EAGER_POLL_MS : POLL_MS;
      quiet = records.length > 0 ? 0 : quiet + pause;
      const text = records.map((record) => `id: ${record.cursor}\ndata: ${JSON.stringify(record.data)}\n\n`).join("");
      if (quiet % HEARTBEAT_MS === 0) await stream.write(text || ":\n\n");
      await sleep(text ? 0 : pause);
    }
  });
}
