import { linkOf } from "../model/chain.ts";
import type { Entry, Event, EventKind, JournalEvent } from "../model/event.ts";
import { packBody, unpackBody } from "./blobs.ts";
import type { Store } from "./store.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 1024 * 1024;
/** Someone waits to see the end of a journal. */
const TAIL_BYTES = 128 * 1024;
const HASH_PREFIX = "sha256:";

interface EventRow {
  position: number;
  taskId: string;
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
    const toolCall = "toolCallId" in body.payload ? body.payload.toolCallId : null;
    store.insert("events", { ...head, taskId: run.taskId, toolCall, hash, body: packBody(store, run.taskId, body) });
  }
}

const OF_KINDS = "runId = ? AND kind IN (SELECT value FROM json_each(?))";
const NOT_OMITTED = "kind NOT IN (SELECT value FROM json_each(?))";

/** The next events of a task, or with null of every task, in the order they were written. */
export function readEvents(store: Store, taskId: string | null, after: number, omit: EventKind[] = []): JournalEvent[] {
  const ofTask = taskId === null ? "? IS NULL" : "taskId = ?";
  const sql = `SELECT * FROM events WHERE ${ofTask} AND position > ? AND ${NOT_OMITTED} ORDER BY position LIMIT ${PAGE_ROWS}`;
  return toPage(store, store.all<EventRow>(sql, taskId, after, omit), PAGE_BYTES);
}

export function hasEventsAfter(store: Store, taskId: string, after: number, omit: EventKind[] = []): boolean {
  const sql = `SELECT 1 FROM events WHERE taskId = ? AND position > ? AND ${NOT_OMITTED} LIMIT 1`;
  return store.get(sql, taskId, after, omit) !== undefined;
}

/** A task's last events before a cursor, oldest first, and whether there are `earlier` ones still. */
export function readEventsBefore(
  store: Store,
  taskId: string,
  before: number,
  omit: EventKind[],
): { events: JournalEvent[]; earlier: boolean } {
  const sql = `SELECT * FROM events WHERE taskId = ? AND position < ? AND ${NOT_OMITTED} ORDER BY position DESC LIMIT ${PAGE_ROWS + 1}`;
  const rows = store.all<EventRow>(sql, taskId, before, omit);
  const events = toPage(store, rows.slice(0, PAGE_ROWS), TAIL_BYTES).reverse();
  return { events, earlier: rows.length > events.length };
}

/** What the agent had said of a message before this event, which goes on with it. */
export function saidBefore(store: Store, { cursor, event }: JournalEvent, omit: EventKind[]): string {
  if (event.kind !== "message.delta") return "";
  const other = `SELECT max(position) FROM events WHERE runId = ? AND position < ? AND kind != 'message.delta' AND ${NOT_OMITTED}`;
  const where = `runId = ? AND kind = 'message.delta' AND position < ? AND position > (${other}) ORDER BY position`;
  const deltas = readEntries(store, where, event.runId, cursor, event.runId, cursor, omit) as Entry<"message.delta">[];
  const first = deltas.findLastIndex(({ source }) => source?.messageId !== event.source?.messageId) + 1;
  return deltas
    .slice(first)
    .map(({ payload }) => payload.text)
    .join("");
}

/** It ends with the event that takes it past `limit`. */
function toPage(store: Store, rows: EventRow[], limit: number): JournalEvent[] {
  const page: JournalEvent[] = [];
  let bytes = 0;
  for (const { position, taskId, runId, sequence, at, kind, hash, body } of rows) {
    const json = unpackBody(store, body);
    const event = { runId, sequence, at, kind, ...JSON.parse(json), hash: hashText(hash) };
    page.push({ cursor: position, taskId, event });
    bytes += json.length;
    if (bytes > limit) break;
  }
  return page;
}

/** The cursor after all that is written so far. */
export function lastCursor(store: Store): number {
  return store.get<EventRow>("SELECT max(position) AS position FROM events")?.position ?? 0;
}

/** Each call of the result gives the tasks whose journals have grown since the call before. */
export function growthFromNow(store: Store, omit: EventKind[] = []): () => string[] {
  // By position alone, because the index of tasks would have all events read.
  const sql = `SELECT DISTINCT taskId FROM events NOT INDEXED WHERE position > ? AND position <= ? AND ${NOT_OMITTED}`;
  let seen = lastCursor(store);
  return () => {
    const from = seen;
    seen = lastCursor(store);
    return seen > from ? store.all<EventRow>(sql, from, seen, omit).map(({ taskId }) => taskId) : [];
  };
}

export function lastCursorOf(store: Store, taskId: string, kind: EventKind): number {
  const sql = "SELECT max(position) AS position FROM events WHERE taskId = ? AND kind = ?";
  return store.get<EventRow>(sql, taskId, kind)?.position ?? 0;
}

/** The cursor just before a run's first event, also if that is yet to come. */
export function cursorBefore(store: Store, runId: string): number {
  const first = store.get<EventRow>("SELECT position FROM events WHERE runId = ? AND sequence = 1", runId);
  return first ? first.position - 1 : lastCursor(store);
}

/** The agent's answer, or that of its `last` events. A tool call or a new message begins a paragraph. */
export function readReply(store: Store, runId: string, last = -1): string {
  const rows = store.all<EventRow>(
    `SELECT kind, iif(kind = 'message.delta', body, '') AS body FROM events
     WHERE runId = ? AND kind IN ('message.delta', 'tool.started') ORDER BY sequence DESC LIMIT ?`,
    runId,
    last,
  );
  const paragraphs = [""];
  let messageId: string | undefined;
  for (const { kind, body } of rows.reverse()) {
    const delta =
      kind === "message.delta" ? (JSON.parse(unpackBody(store, body)) as Entry<"message.delta">) : undefined;
    if (!delta || delta.source?.messageId !== messageId) paragraphs.push("");
    messageId = delta?.source?.messageId;
    paragraphs[paragraphs.length - 1] += delta?.payload.text ?? "";
  }
  return paragraphs
    .filter((text) => text !== "")
    .reduce((reply, text) => reply + (reply === "" || /\s/.test(reply.slice(-1) + text[0]) ? "" : "\n\n") + text, "");
}

export function entriesOf<K extends EventKind>(store: Store, runId: string, kinds: readonly K[]): Entry<K>[] {
  return readEntries(store, `${OF_KINDS} ORDER BY position`, runId, kinds) as Entry<K>[];
}

export function readPayloads<K extends EventKind>(store: Store, runId: string, kind: K): Entry<K>["payload"][] {
  return entriesOf(store, runId, [kind]).map(({ payload }) => payload);
}

/** A run's latest entry of one of these kinds. */
export function lastEntry<K extends EventKind>(store: Store, runId: string, kinds: readonly K[]): Entry<K> | undefined {
  const latest = "SELECT max((SELECT max(position) FROM events WHERE runId = ? AND kind = value)) FROM json_each(?)";
  return readEntries(store, `position = (${latest})`, runId, kinds)[0] as Entry<K> | undefined;
}

/** A run's last entries of one kind, oldest first. */
export function latestEntries<K extends EventKind>(store: Store, runId: string, kind: K, limit: number): Entry<K>[] {
  return readEntries(
    store,
    "runId = ? AND kind = ? ORDER BY position DESC LIMIT ?",
    runId,
    kind,
    limit,
  ).reverse() as Entry<K>[];
}

/** What one tool call printed and changed, oldest first. */
export function toolResults(store: Store, runId: string, toolCallId: string): Entry<"tool.output" | "tool.diff">[] {
  const where = "runId = ? AND kind IN ('tool.output', 'tool.diff') AND toolCall = ? ORDER BY position";
  return readEntries(store, where, runId, toolCallId) as Entry<"tool.output" | "tool.diff">[];
}

function readEntries(store: Store, where: string, ...values: unknown[]): Entry[] {
  return store
    .all<EventRow>(`SELECT kind, body FROM events WHERE ${where}`, ...values)
    .map(({ kind, body }) => ({ kind, ...JSON.parse(unpackBody(store, body)) }));
}

export function* allEvents(store: Store, taskId: string, after = 0): Generator<Event> {
  for (let page = readEvents(store, taskId, after); page[0]; page = readEvents(store, taskId, page.at(-1)?.cursor ?? 0))
    yield* page.map(({ event }) => event);
}
