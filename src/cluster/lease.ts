import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { BelayError } from "../model/error.ts";
import { holds } from "../runs/queue.ts";
import { fenced } from "../runs/writes.ts";
import { exclusively } from "../store/lock.ts";
import { privatePath } from "../store/paths.ts";
import type { LiveRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { findWorker } from "../store/workers.ts";
import type { Ticket } from "./protocol.ts";

/** A worker's word that a run is its own. */
export interface Lease extends Ticket {
  worker: string;
}

export function leaseOf(store: Store, { token, worker }: WorkerIdentity, ticket: Ticket): Lease {
  if (findWorker(store, worker)?.token === token) return { ...ticket, worker };
  throw new BelayError("forbidden", "This token is not that worker's.", "start the worker again.");
}

export function leasedRun(store: Store, { runId, ...lease }: Lease): LiveRun | undefined {
  const live = holds(store, { ...lease, id: runId });
  return live?.worker === lease.worker ? live : undefined;
}

/** Every call of a worker passes this. Another's run looks like one that has ended. */
export function requireLease(store: Store, lease: Lease): LiveRun {
  const live = leasedRun(store, lease);
  if (!live) throw fenced(lease.runId);
  return live;
}

/** For a step that works on the task's files, so that the run cannot be given up half way through it. */
export function withFiles<T>(store: Store, { taskId }: Ticket, step: () => Promise<T>): Promise<T> {
  mkdirSync(privatePath(store, taskId), { recursive: true, mode: 0o700 });
  return exclusively(join(privatePath(store, taskId), "lock"), step);
}

/** Who calls: the id of a token that is in force, and the identity of the worker's home. */
export interface WorkerIdentity {
  token: string;
  worker: string;
}
