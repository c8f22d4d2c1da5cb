import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Store } from "./store.ts";

const INLINE_LIMIT = 4096;
const MIN_PIECE = 512;
const MAX_PIECE = 65_536;
/** With 12 bits to match, a piece ends every 4 KiB on average. */
const BOUNDARY_SHIFT = 32 - 12;

/** A fixed, well-mixed number for each byte value. */
const GEAR = new Int32Array(new Uint8Array(createHash("shake128", { outputLength: 1024 }).digest()).buffer);

/**
 * The column text for a record. A small one is its own JSON. A large one is a JSON list of blob ids: it is cut where
 * its content says so, which makes two versions of a big file share every piece that an edit did not touch.
 */
export function packBody(store: Store, taskId: string, body: object): string {
  const json = JSON.stringify(body);
  if (json.length <= INLINE_LIMIT) return json;
  return JSON.stringify([...pieces(Buffer.from(json))].map((piece) => storePiece(store, taskId, piece)));
}

export function isInline(packed: string): boolean {
  return !packed.startsWith("[");
}

export function unpackBody(store: Store, packed: string): string {
  if (isInline(packed)) return packed;
  const sql = "SELECT data FROM json_each(?) AS piece JOIN blobs ON blobs.id = piece.value ORDER BY piece.key";
  return Buffer.concat(store.all<{ data: Buffer }>(sql, packed).map(({ data }) => inflateRawSync(data))).toString();
}

function storePiece(store: Store, taskId: string, data: Buffer): number | undefined {
  const digest = createHash("sha256").update(data).digest();
  const row =
    store.get<{ id: number }>("SELECT id FROM blobs WHERE taskId = ? AND digest = ?", taskId, digest) ??
    store.get<{ id: number }>(
      "INSERT INTO blobs (taskId, digest, data) VALUES (?, ?, ?) RETURNING id",
      taskId,
      digest,
      deflateRawSync(data, { level: 1 }),
    );
  return row?.id;
}

function* pieces(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = pieceEnd(bytes, start);
    yield bytes.subarray(start, end);
  }
}

/** A gear hash: each step shifts the oldest byte out, so a boundary depends on the last 32 bytes alone. */
function pieceEnd(bytes: Buffer, start: number): number {
  const limit = Math.min(bytes.length, start + MAX_PIECE);
  let hash = 0;
  for (let at = start + MIN_PIECE - 32; at < limit; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] as number] as number)) | 0;
    if (hash >>> BOUNDARY_SHIFT === 0 && at >= start + MIN_PIECE) return at;
  }
  return limit;
}
