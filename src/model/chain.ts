import { digest } from "./digest.ts";
import type { Event } from "./event.ts";

/** Binds an event to the one before it in its run. */
export function linkOf(content: object, previous: string | null): string {
  return digest({ ...content, previous });
}

/** The first event that is not what its run's chain says, if there is one. */
export function findBrokenLink(events: Iterable<Event>): Event | undefined {
  const heads = new Map<string, string>();
  for (const event of events) {
    const { hash, ...content } = event;
    if (linkOf(content, heads.get(event.runId) ?? null) !== hash) return event;
    heads.set(event.runId, hash);
  }
  return undefined;
}
