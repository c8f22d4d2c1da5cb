// A slow stream is written as it comes, so its rows hold little besides their hashes and index entries. A pack is the
// last row of a stretch of such rows, which also holds the others, compressed and without their hashes.
//
// That row keeps its own columns, so a query by run, kind or tool call finds the pack. Its hash vouches for the whole
// pack, because the hashes before it are computed from the content.

import { deflateRawSync, inflateRawSync } from "node:zlib";
import { linkOf } from "../model/chain.ts";
import { BelayError } from "../model/error.ts";
import type { EventKind } from "../model/event.ts";
import type { Store } from "./store.ts";

/** The most positions that a pack spans, which bounds the search for the packs that reach across a cursor. */
export const PACK_SPAN = 65_536;
/** All but `pack`, which is read only when it is needed. */
export const COLUMNS = "position, taskId, runId, sequence, at, kind, toolCall, hash, body, packedFrom";

const HASH_PREFIX = "sha256:";

export interface EventRow {
  position: number;
  taskId: string;
  runId: string;
  sequence: number;
  at: string;
  kind: EventKind;
  toolCall: string | null;
  hash: Buffer;
  body: string;
  /** For a pack, the position of its first event. */
  packedFrom: number | null;
}

export type UnhashedRow = Omit<EventRow, "hash">;

/** The events before a pack's own. Positions and times count back from those of the event that follows. */
interface Pack {
  firstHash: string;
  positions: number[];
  times: number[];
  bodies: string[];
}

export const hashText = (hash: Buffer): string => HASH_PREFIX + hash.toString("hex");
export const hashBytes = (hash: string): Buffer => Buffer.from(hash.slice(HASH_PREFIX.length), "hex");

/** The `pack` column for the last of these rows. */
export function encodePack(rows: EventRow[]): Buffer {
  const gaps = (values: number[]): number[] => values.slice(1).map((value, at) => value - (values[at] as number));
  const pack: Pack = {
    firstHash: hashText((rows[0] as EventRow).hash),
    positions: gaps(rows.map(({ position }) => position)),
    times: gaps(rows.map(({ at }) => Date.parse(at))),
    bodies: rows.slice(0, -1).map(({ body }) => body),
  };
  return deflateRawSync(JSON.stringify(pack));
}

/** The reverse of `encodePack`. */
export function decodePack(last: EventRow, data: Buffer): EventRow[] {
  const { firstHash, earlier } = openPack(last, data);
  let previous: string | undefined;
  const hashed = earlier.map((row) => {
    const { runId, sequence, at, kind, body } = row;
    previous = previous ? linkOf({ runId, sequence, at, kind, ...JSON.parse(body) }, previous) : firstHash;
    return { ...row, hash: hashBytes(previous) };
  });
  return [...hashed, last];
}

/** The events that a row stands for, oldest first. */
export function unpack(store: Store, row: EventRow): EventRow[] {
  return readPack(store, row, (data) => decodePack(row, data));
}

/** The same for a reader that needs no hashes, which take most of the time. */
export function unpackUnhashed(store: Store, row: EventRow): UnhashedRow[] {
  return readPack<UnhashedRow>(store, row, (data) => [...openPack(row, data).earlier, row]);
}

function readPack<Row>(store: Store, row: EventRow & Row, decode: (data: Buffer) => Row[]): Row[] {
  if (row.packedFrom === null) return [row];
  // A pack never changes, so this needs no transaction. Its task may have been removed meanwhile.
  const data = store.get<{ pack: Buffer | null }>("SELECT pack FROM events WHERE position = ?", row.position)?.pack;
  try {
    return data ? decode(data) : [row];
  } catch (cause) {
    const message = `The journal of task ${row.taskId} was altered before event ${row.sequence} of run ${row.runId}.`;
    throw new BelayError("journal-altered", message, "do not rely on that task's record.", { cause });
  }
}

function openPack(last: EventRow, data: Buffer): { firstHash: string; earlier: UnhashedRow[] } {
  const { firstHash, positions, times, bodies }: Pack = JSON.parse(inflateRawSync(data).toString());
  const earlier: UnhashedRow[] = [];
  let { position, sequence } = last;
  let time = Date.parse(last.at);
  for (const body of bodies.reverse()) {
    position -= positions.pop() as number;
    time -= times.pop() as number;
    earlier.push({ ...last, position, sequence: --sequence, at: new Date(time).toISOString(), body, packedFrom: null });
  }
  return { firstHash, earlier: earlier.reverse() };
}
