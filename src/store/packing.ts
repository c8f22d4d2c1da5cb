// Makes the packs of `packs.ts`. It only saves room: no reader can tell how far it has come.

import { setImmediate } from "node:timers/promises";
import { logError } from "../diagnostics/log.ts";
import { isInline } from "./blobs.ts";
import { lastCursorOf } from "./events.ts";
import { COLUMNS, decodePack, type EventRow, encodePack, PACK_SPAN } from "./packs.ts";
import type { Store } from "./store.ts";

/** The rows of one transaction, and so the most in a pack. Other runs wait for the write lock meanwhile. */
const BATCH_ROWS = 256;
/** Fewer save next to nothing. */
const MIN_PACKED = 4;

/** Packs the streams of a task's ended runs, also those that an earlier call left. It never rejects. */
export async function packJournal(store: Store, taskId: string): Promise<void> {
  const sql = `SELECT ${COLUMNS} FROM events WHERE taskId = ? AND position > ? AND position < ? ORDER BY position LIMIT ${BATCH_ROWS}`;
  try {
    const end = lastCursorOf(store, taskId, "run.ended");
    const lastPack =
      "SELECT position FROM events WHERE taskId = ? AND packedFrom IS NOT NULL ORDER BY position DESC LIMIT 1";
    const start = store.get<{ position: number }>(lastPack, taskId)?.position ?? 0;
    const after = (position = start): EventRow[] => store.all<EventRow>(sql, taskId, position, end);
    for (let rows = after(); rows.length > 0; rows = after(rows.at(-1)?.position)) {
      packRows(store, rows);
      await setImmediate();
    }
  } catch (error) {
    logError("packing a journal", error);
  }
}

function packRows(store: Store, rows: EventRow[]): void {
  const packs = stretchesOf(rows)
    .filter((stretch) => stretch.length >= MIN_PACKED)
    .map((stretch) => ({ stretch, data: encodePack(stretch) }))
    // Rows whose chain is broken stay as they are, and so still show where.
    .filter(({ stretch, data }) => readsBack(stretch, data));
  if (packs.length === 0) return;
  store.write(() => {
    for (const { stretch, data } of packs) replaceRows(store, stretch, data);
  });
}

/** No other event of the task lies inside a stretch, so that a task's rows stay in the order of its events. */
function stretchesOf(rows: EventRow[]): EventRow[][] {
  const stretches: EventRow[][] = [];
  let open: EventRow[] = [];
  for (const row of rows) {
    const [first] = open;
    if (!isPackable(row)) open = [];
    else if (first && continues(first, open.length, row)) open.push(row);
    else {
      open = [row];
      stretches.push(open);
    }
  }
  return stretches;
}

/** A large body is stored compressed already. */
function isPackable({ kind, body, packedFrom }: EventRow): boolean {
  return /\.(delta|output)$/.test(kind) && packedFrom === null && isInline(body);
}

function continues(first: EventRow, length: number, row: EventRow): boolean {
  return (
    row.runId === first.runId &&
    row.sequence === first.sequence + length &&
    row.kind === first.kind &&
    row.toolCall === first.toolCall &&
    row.position - first.position <= PACK_SPAN
  );
}

/** A hash covers its event's time and body. */
function readsBack(rows: EventRow[], data: Buffer): boolean {
  return decodePack(rows.at(-1) as EventRow, data).every(({ hash }, at) => rows[at]?.hash.equals(hash));
}

function replaceRows(store: Store, rows: EventRow[], data: Buffer): void {
  const first = rows[0] as EventRow;
  const last = rows.at(-1) as EventRow;
  const within = "runId = ? AND sequence BETWEEN ? AND ?";
  const sql = `SELECT count(*) AS loose FROM events WHERE ${within} AND packedFrom IS NULL`;
  // Another process may have packed or removed some since they were read.
  if (store.get<{ loose: number }>(sql, last.runId, first.sequence, last.sequence)?.loose !== rows.length) return;
  store.run(`DELETE FROM events WHERE ${within}`, last.runId, first.sequence, last.sequence - 1);
  store.run("UPDATE events SET packedFrom = ?, pack = ? WHERE position = ?", first.position, data, last.position);
}
