import type { ApprovalSubject, Request, RequestRecord, Resolution } from "../model/request.ts";
import { packBody, unpackBody } from "./blobs.ts";
import { appendEvents } from "./events.ts";
import { eraseHeldInput, readHeldInput } from "./held.ts";
import { expandId } from "./lookup.ts";
import { nudgeSupervisor } from "./runs.ts";
import type { Store } from "./store.ts";

interface RequestRow {
  id: string;
  taskId: string;
  runId: string;
  resolution: Resolution | null;
  body: string;
}

export type OfRun = { id: string; taskId: string };
function toRequest(store: Store, { taskId, runId, resolution, body }: RequestRow): Request {
  const record = JSON.parse(unpackBody(store, body)) as RequestRecord;
  return { ...record, taskId, runId, status: resolution?.status ?? "pending", resolution };
}

/** `reference` is an id or a unique prefix. */
export function getRequest(store: Store, reference: string): Request {
  const row = store.get<RequestRow>("SELECT * FROM requests WHERE id = ?", expandId(store, "request", reference));
  return toRequest(store, row as RequestRow);
}

/** Oldest first. */
export function pendingRequests(store: Store): Request[] {
  const rows = store.all<RequestRow>(
    "SELECT * FROM requests INDEXED BY pendingRequests WHERE resolution IS NULL ORDER BY position",
  );
  return rows.map((row) => toRequest(store, row));
}

/** Oldest first. */
export function requestsOf(store: Store, taskId: string): Request[] {
  const sql = "SELECT * FROM requests WHERE runId IN (SELECT id FROM runs WHERE taskId = ?) ORDER BY position";
  return store.all<RequestRow>(sql, taskId).map((row) => toRequest(store, row));
}

export function pendingRequestIds(store: Store, taskId: string): string[] {
  const sql = "SELECT id FROM requests WHERE taskId = ? AND resolution IS NULL";
  return store.all<RequestRow>(sql, taskId).map(({ id }) => id);
}

export function insertRequest(store: Store, run: OfRun, record: RequestRecord): void {
  const { id, kind, title, digest } = record;
  store.insert("requests", { id, taskId: run.taskId, runId: run.id, body: packBody(store, run.taskId, record) });
  appendEvents(store, run, [
    { kind: "request.opened", payload: { id, kind, title, digest }, source: sourceOf(record) },
  ]);
}

/** The only way out of `pending`. Call it inside a transaction; it returns false if another decision came first. */
export function resolveRequest(store: Store, id: string, resolution: Resolution): boolean {
  if (store.run("UPDATE requests SET resolution = ? WHERE id = ? AND resolution IS NULL", resolution, id) === 0)
    return false;
  const request = getRequest(store, id);
  const payload = { id, kind: request.kind, title: request.title, ...resolution };
  appendEvents(store, { id: request.runId, taskId: request.taskId }, [
    { kind: "request.closed", payload, source: sourceOf(request) },
  ]);
  nudgeSupervisor(store, request.taskId);
  return true;
}

export function cancelRequests(store: Store, taskId: string, reason: string): void {
  for (const id of pendingRequestIds(store, taskId))
    resolveRequest(store, id, { status: "cancelled", by: "belay", reason });
}

const UNTAKEN = "SELECT id, taskId, resolution FROM requests WHERE runId = ? AND taken = 0 AND resolution IS NOT NULL";

/** The resolutions that the run's supervisor is not known to have, with the exact answers in place of the stored ones. */
export function untakenResolutions(
  store: Store,
  runId: string,
): { id: string; resolution: Resolution; secrets: string[] }[] {
  return store.all<RequestRow & { resolution: Resolution }>(UNTAKEN, runId).map((row) => {
    const { id, resolution } = row;
    if (!resolution.answers) return { id, resolution, secrets: [] };
    const { text, secrets } = readHeldInput(store, row);
    return { id, resolution: { ...resolution, answers: JSON.parse(text) }, secrets };
  });
}

export function markTaken(store: Store, run: OfRun, id: string): void {
  const sql = "UPDATE requests SET taken = 1 WHERE id = ? AND runId = ? AND resolution IS NOT NULL";
  if (store.run(sql, id, run.id) > 0) eraseHeldInput(store, { id, taskId: run.taskId });
}

/** For a run that has ended: answers that it never took can no longer be sent. */
export function dropUntakenResolutions(store: Store, runId: string): void {
  for (const row of store.all<RequestRow>(UNTAKEN, runId)) eraseHeldInput(store, row);
}

function sourceOf({ sessionId, toolCallId }: RequestRecord): { sessionId?: string; toolCallId?: string } {
  return { sessionId: sessionId ?? undefined, toolCallId: toolCallId ?? undefined };
}

/** The request with which a run proposed its plan. */
export function planOf(store: Store, run: OfRun): (Request & ApprovalSubject) | undefined {
  return store
    .all<RequestRow>("SELECT * FROM requests WHERE runId = ? ORDER BY position", run.id)
    .map((row) => toRequest(store, row))
    .findLast((request): request is Request & ApprovalSubject => request.kind === "approval" && Boolean(request.plan));
}
