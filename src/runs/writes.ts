// What a supervisor may do to the store, on this machine or from a worker. Each is one step of its caller's transaction.

import { logError } from "../diagnostics/log.ts";
import { BelayError } from "../model/error.ts";
import type { RequestRecord, Resolution } from "../model/request.ts";
import { appendEvents } from "../store/events.ts";
import { insertRequest, resolveRequest } from "../store/requests.ts";
import { type LiveRun, type RunRecord, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { readMessage } from "./message.ts";
import { notifyOfRequest } from "./notify.ts";
import type { Message } from "./port.ts";
import { type Claim, holds } from "./queue.ts";

export function fenced(runId: string): BelayError {
  return new BelayError("fenced", `Run ${runId} has ended or changed hands.`, "");
}

export function requireHeld(store: Store, claim: Claim): LiveRun {
  const live = holds(store, claim);
  if (!live) throw fenced(claim.id);
  return live;
}

export function openRequest(store: Store, run: LiveRun, request: RequestRecord, resolution: Resolution | null): void {
  insertRequest(store, run, request);
  const stopped = { status: "cancelled", by: "belay", reason: "the run was stopped" } as const;
  const first = resolution ?? (run.stopRequested ? stopped : null);
  if (first) resolveRequest(store, request.id, first);
  else notifyOfRequest(store, run.taskId, request);
}

/** A steer that cannot be read must not end the turn. It waits, and fails as a run of its own. */
export function readSteer(store: Store, steer: RunRecord): Message | undefined {
  try {
    return readMessage(store, steer);
  } catch (error) {
    logError("reading a steer", error);
    updateRun(store, steer.id, { steer: null });
    return undefined;
  }
}

/** From here on the steer counts as sent. */
export function takeSteer(store: Store, run: Claim, { id, prompt }: RunRecord): void {
  updateRun(store, id, { steer: "taken" });
  appendEvents(store, run, [{ kind: "steer.sent", payload: { id, prompt: prompt ?? "" } }]);
}
