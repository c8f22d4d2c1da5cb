import { linkOf } from "../model/chain.ts";
import type { Entry, Event, EventKind } from "../model/event.ts";
import { packBody, unpackBody } from "./blobs.ts";
import type { Store } from "./store.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 1024 * 1024;
const HASH_PREFIX = "sha256:";

interface EventRow {
  position: number;
  runId: string;
  sequence: number;
  at: string;
  kind: EventKind;
  hash: Buffer;
  body: string;
}

const hashText = (hash: Buffer): string => HASH_PREFIX + hash.toString("hex");

/** Adds redacted entries to the end of a run's chain. Call it inside a transaction. */
export function appendEvents(store: Store, run: { id: string; taskId: string }, entries: Entry[]): void {
  const last = store.get<EventRow>(
    "SELECT sequence, hash FROM events WHERE runId = ? ORDER BY sequence DESC LIMIT 1",
    run.id,
  );
  let sequence = last?.sequence ?? 0;
  let previous = last ? hashText(last.hash) : null;
  for (const { kind, ...body } of entries) {
    const head = { runId: run.id, sequence: ++sequence, at: new Date().toISOString(), kind };
    previous = linkOf({ ...head, ...body }, previous);
    const hash = Buffer.from(previous.slice(HASH_PREFIX.length), "hex");
    store.insert("events", { ...head, taskId: run.taskId, hash, body: packBody(store, run.taskId, body) });
  }
}

export interface EventPage {
  events: Event[];
  /** Pass it as `after` to read on. */
  cursor: number;
}

/** A task's next events in the order they were written, bounded by count and by bytes. */
export function readEvents(store: Store, taskId: string, after: number, omit: EventKind[] = []): EventPage {
  const rows = store.all<EventRow>(
    `SELECT * FROM events WHERE taskId = ? AND position > ? AND kind NOT IN (SELECT value FROM json_each(?))
     ORDER BY position LIMIT ${PAGE_ROWS}`,
    taskId,
    after,
    omit,
  );
  const page: EventPage = { events: [], cursor: after };
  let bytes = 0;
  for (const { position, runId, sequence, at, kind, hash, body } of rows) {
    const json = unpackBody(store, body);
    page.events.push({ runId, sequence, at, kind, ...JSON.parse(json), hash: hashText(hash) });
    page.cursor = position;
    bytes += json.length;
    if (bytes > PAGE_BYTES) break;
  }
  return page;
}

/** The cursor just before a run's first event, also if that is yet to come. */
export function cursorBefore(store: Store, runId: string): number {
  const first = store.get<EventRow>("SELECT position FROM events WHERE runId = ? AND sequence = 1", runId);
  return first
    ? first.position - 1
    : (store.get<EventRow>("SELECT max(position) AS position FROM events")?.position ?? 0);
}

/** The agent's answer. What it said before and after a tool call become separate paragraphs. */
export function readReply(store: Store, runId: string): string {
  const rows = store.all<EventRow>(
    `SELECT kind, iif(kind = 'message.delta', body, '') AS body FROM events
     WHERE runId = ? AND kind IN ('message.delta', 'tool.started') ORDER BY sequence`,
    runId,
  );
  const paragraphs = [""];
  for (const { kind, body } of rows) {
    if (kind === "tool.started") paragraphs.push("");
    else
      paragraphs[paragraphs.length - 1] += (JSON.parse(unpackBody(store, body)) as Entry<"message.delta">).payload.text;
  }
  return paragraphs
    .filter((text) => text !== "")
    .reduce((reply, text) => reply + (reply === "" || /\s/.test(reply.slice(-1) + text[0]) ? "" : "\n\n") + text, "");
}

export function readPayloads<K extends EventKind>(store: Store, runId: string, kind: K): Entry<K>["payload"][] {
  return store
    .all<EventRow>("SELECT body FROM events WHERE runId = ? AND kind = ? ORDER BY sequence", runId, kind)
    .map(({ body }) => (JSON.parse(unpackBody(store, body)) as Entry<K>).payload);
}

export function* allEvents(store: Store, taskId: string, after = 0): Generator<Event> {
  for (
    let page = readEvents(store, taskId, after);
    page.events.length > 0;
    page = readEvents(store, taskId, page.cursor)
  )
    yield* page.events;
}
