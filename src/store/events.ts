import { linkOf } from "../model/chain.ts";
import type { Entry, Event, EventKind, JournalEvent } from "../model/event.ts";
import { packBody, unpackBody } from "./blobs.ts";
import {
  COLUMNS,
  type EventRow,
  hashBytes,
  hashText,
  PACK_SPAN,
  type UnhashedRow,
  unpack,
  unpackUnhashed,
} from "./packs.ts";
import type { Store } from "./store.ts";

const PAGE_ROWS = 256;
const PAGE_BYTES = 1024 * 1024;
/** Someone waits to see the end of a journal. */
const TAIL_BYTES = 128 * 1024;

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
    const hash = hashBytes(previous);
    const toolCall = "toolCallId" in body.payload ? body.payload.toolCallId : null;
    store.insert("events", { ...head, taskId: run.taskId, toolCall, hash, body: packBody(store, run.taskId, body) });
  }
}

const OF_KINDS = "runId = ? AND kind IN (SELECT value FROM json_each(?))";
const NOT_OMITTED = "kind NOT IN (SELECT value FROM json_each(?))";
/** The position of a row's first event. */
const START = "coalesce(packedFrom, position)";

const startOf = ({ packedFrom, position }: EventRow): number => packedFrom ?? position;

function rowsWhere(store: Store, where: string, ...values: unknown[]): EventRow[] {
  return store.all<EventRow>(`SELECT ${COLUMNS} FROM events WHERE ${where}`, ...values);
}

/** The next events of a task, or with null of every task, in the order they were written. */
export function readEvents(store: Store, taskId: string | null, after: number, omit: EventKind[] = []): JournalEvent[] {
  const next = `position > ? AND ${NOT_OMITTED} ORDER BY position LIMIT ${PAGE_ROWS}`;
  const rows =
    taskId === null
      ? store.read(() => withOverlapping(store, rowsWhere(store, next, after, omit), omit))
      : rowsWhere(store, `taskId = ? AND ${next}`, taskId, after, omit);
  const events: EventRow[] = [];
  for (const row of rows) {
    if (startOf(row) > (events[PAGE_ROWS - 1]?.position ?? Number.POSITIVE_INFINITY)) break;
    const overlaps = startOf(row) < (events.at(-1)?.position ?? 0);
    events.push(...unpack(store, row).filter(({ position }) => position > after));
    if (overlaps) events.sort((a, b) => a.position - b.position);
  }
  return toPage(store, events.slice(0, PAGE_ROWS), PAGE_BYTES);
}

/** Tasks stream at the same time, so a pack that ends after these rows may begin among them. Sorts all by their start. */
function withOverlapping(store: Store, rows: EventRow[], omit: EventKind[]): EventRow[] {
  const end = rows[PAGE_ROWS - 1]?.position;
  const across = `packedFrom < ? AND position > ? AND position < ? AND ${NOT_OMITTED}`;
  const sql = `SELECT ${COLUMNS} FROM events INDEXED BY packs WHERE ${across}`;
  const more = end === undefined ? [] : store.all<EventRow>(sql, end, end, end + PACK_SPAN, omit);
  return [...rows, ...more].sort((a, b) => startOf(a) - startOf(b));
}

/** The first `most` events that `open` gives, which is called for no more rows than that takes. */
function take<Row>(rows: EventRow[], most: number, open: (row: EventRow) => Row[]): Row[] {
  const events: Row[] = [];
  for (const row of rows) if (events.length < most) events.push(...open(row));
  return events.slice(0, most);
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
  // The row at the cursor may be a pack that begins before it.
  const atCursor = "coalesce((SELECT min(position) FROM events WHERE taskId = ? AND position >= ?), ?)";
  const where = `taskId = ? AND position <= ${atCursor} AND ${START} < ? AND ${NOT_OMITTED} ORDER BY position DESC LIMIT ${PAGE_ROWS + 1}`;
  const rows = take(rowsWhere(store, where, taskId, taskId, before, before, before, omit), PAGE_ROWS + 1, (row) =>
    unpack(store, row)
      .filter(({ position }) => position < before)
      .reverse(),
  );
  const events = toPage(store, rows.slice(0, PAGE_ROWS), TAIL_BYTES).reverse();
  return { events, earlier: rows.length > events.length };
}

/** What the agent had said of a message before this event, which goes on with it. */
export function saidBefore(store: Store, { cursor, event }: JournalEvent, omit: EventKind[]): string {
  if (event.kind !== "message.delta") return "";
  const other = `SELECT max(position) FROM events WHERE runId = ? AND position < ? AND kind != 'message.delta' AND ${NOT_OMITTED}`;
  const where = `runId = ? AND kind = 'message.delta' AND ${START} < ? AND position > (${other}) ORDER BY position`;
  const deltas = rowsWhere(store, where, event.runId, cursor, event.runId, cursor, omit)
    .flatMap((row) => unpackUnhashed(store, row))
    .filter(({ position }) => position < cursor)
    .map((row) => toEntry(store, row) as Entry<"message.delta">);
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
  const [first] = rowsWhere(store, "runId = ? ORDER BY sequence LIMIT 1", runId);
  return first ? startOf(first) - 1 : lastCursor(store);
}

/** The agent's answer, or that of its `last` events. A tool call or a new message begins a paragraph. */
export function readReply(store: Store, runId: string, last = Number.MAX_SAFE_INTEGER): string {
  const where = "runId = ? AND kind IN ('message.delta', 'tool.started') ORDER BY sequence DESC";
  const paragraphs = [""];
  let messageId: string | undefined;
  for (const row of latestRows(store, last, where, runId)) {
    const delta = row.kind === "message.delta" ? (toEntry(store, row) as Entry<"message.delta">) : undefined;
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
  const [row] = rowsWhere(store, `position = (${latest})`, runId, kinds);
  return row && (toEntry(store, row) as Entry<K>);
}

/** A run's last entries of one kind, oldest first. */
export function latestEntries<K extends EventKind>(store: Store, runId: string, kind: K, limit: number): Entry<K>[] {
  const rows = latestRows(store, limit, "runId = ? AND kind = ? ORDER BY position DESC", runId, kind);
  return rows.map((row) => toEntry(store, row) as Entry<K>);
}

/** What one tool call printed and changed, oldest first. */
export function toolResults(store: Store, runId: string, toolCallId: string): Entry<"tool.output" | "tool.diff">[] {
  const where = "runId = ? AND kind IN ('tool.output', 'tool.diff') AND toolCall = ? ORDER BY position";
  return readEntries(store, where, runId, toolCallId) as Entry<"tool.output" | "tool.diff">[];
}

function readEntries(store: Store, where: string, ...values: unknown[]): Entry[] {
  return rowsWhere(store, where, ...values)
    .flatMap((row) => unpackUnhashed(store, row))
    .map((row) => toEntry(store, row));
}

/** The last `most` events, oldest first. `where` puts the newest first. */
function latestRows(store: Store, most: number, where: string, ...values: unknown[]): UnhashedRow[] {
  const rows = rowsWhere(store, `${where} LIMIT ?`, ...values, most);
  return take(rows, most, (row) => unpackUnhashed(store, row).reverse()).reverse();
}

function toEntry(store: Store, { kind, body }: UnhashedRow): Entry {
  return { kind, ...JSON.parse(unpackBody(store, body)) };
}

export function* allEvents(store: Store, taskId: string, after = 0): Generator<Event> {
  for (let page = readEvents(store, taskId, after); page[0]; page = readEvents(store, taskId, page.at(-1)?.cursor ?? 0))
    yield* page.map(({ event }) => event);
}
