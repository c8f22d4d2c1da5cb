import type { Offer, Worker } from "../model/cluster.ts";
import type { Store } from "./store.ts";

export interface WorkerRecord extends Pick<Worker, "id" | "name" | "concurrency" | "seenAt"> {
  /** The id of its token. */
  token: string;
  offers: Offer[];
  confines: 0 | 1;
  /** Its own last word on how it stands. */
  said: "online" | "draining" | "offline";
  /** When it counts as gone, unless it is heard from again. */
  expiresAt: string;
  revoked: 0 | 1;
}

const WORKERS = "SELECT workers.*, revoked FROM workers JOIN tokens ON tokens.id = token";

export function allWorkers(store: Store): WorkerRecord[] {
  return store.all(`${WORKERS} ORDER BY name`);
}

export function findWorker(store: Store, id: string): WorkerRecord | undefined {
  return store.get(`${WORKERS} WHERE workers.id = ?`, id);
}

/** For an id that the store itself gave. A worker is never forgotten, because its runs name it. */
export function getWorker(store: Store, id: string): WorkerRecord {
  return findWorker(store, id) as WorkerRecord;
}

export function saveWorker(store: Store, worker: Omit<WorkerRecord, "revoked">): void {
  if (findWorker(store, worker.id)) store.update("workers", worker.id, worker);
  else store.insert("workers", worker);
}

export function markOffline(store: Store, id: string): void {
  store.update("workers", id, { said: "offline" });
}

/** The time for which no board ran does not count against a worker. */
export function extendPresence(store: Store, expiresAt: string): void {
  store.run("UPDATE workers SET expiresAt = ? WHERE said != 'offline'", expiresAt);
}

export function isExpired({ expiresAt }: WorkerRecord): boolean {
  return Date.parse(expiresAt) < Date.now();
}

export function stateOf(worker: WorkerRecord): Worker["state"] {
  return worker.revoked ? "revoked" : isExpired(worker) ? "offline" : worker.said;
}

/** Whether it is heard from. One that drains takes no run now, but is expected back. */
export function isPresent(worker: WorkerRecord): boolean {
  return ["online", "draining"].includes(stateOf(worker));
}
