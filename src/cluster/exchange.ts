// The board's half of a remote supervisor's port.
import { decideByPreset, GATED } from "../approvals/presets.ts";
import { BelayError } from "../model/error.ts";
import type { RequestRecord, Resolution } from "../model/request.ts";
import { isDurable, record } from "../runs/apply-entry.ts";
import type { Command } from "../runs/port.ts";
import { openRequest, readSteer, takeSteer } from "../runs/writes.ts";
import { eraseHeldInput } from "../store/held.ts";
import { markTaken, pendingRequestIds, resolveRequest, untakenResolutions } from "../store/requests.ts";
import { findRun, nextSteer, type RunRecord, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getWorker } from "../store/workers.ts";
import type { Coordinator } from "./coordinator.ts";
import { admitEntry, refused } from "./entries.ts";
import { type Lease, requireLease } from "./lease.ts";
import { COMMAND_WAIT_MS, type Write } from "./protocol.ts";

/** A write and its number are stored together, so however often it comes, it happens once. */
export function applyWrite(store: Store, lease: Lease, number: number, write: Write): void {
  const entries = write.type === "entries" ? write.entries : undefined;
  store[entries && !entries.some(isDurable) ? "write" : "commit"](() => {
    const { lastWrite } = requireLease(store, lease);
    if (number <= lastWrite) return;
    if (number > lastWrite + 1)
      throw new BelayError("journal-gap", "The board lacks some of this run's events, as after a power cut.", "");
    updateRun(store, lease.runId, { lastWrite: number });
    storeWrite(store, lease, findRun(store, lease.runId) as RunRecord, write);
  });
  if (entries?.some(({ kind }) => kind === "prompt.sent")) eraseHeldInput(store, { ...lease, id: lease.runId });
}

function storeWrite(store: Store, { worker }: Lease, run: RunRecord, write: Write): void {
  switch (write.type) {
    case "entries": {
      const { name } = getWorker(store, worker);
      for (const entry of write.entries) record(store, run, [admitEntry(store, run, name, entry)]);
      break;
    }
    case "open":
      if (write.resolution?.status === "approved" && !presetAllows(run, write.request, write.resolution))
        throw refused("an approval");
      openRequest(store, run, write.request, write.resolution);
      break;
    case "close":
      if (pendingRequestIds(store, run.taskId).includes(write.id)) resolveRequest(store, write.id, write.resolution);
      break;
    case "steer": {
      const steer = nextSteer(store, run.taskId);
      if (steer?.id !== write.id) throw refused("that steer");
      takeSteer(store, run, steer);
    }
  }
}

/** A worker only relays what the person's preset has decided, and the board works that out again. */
function presetAllows({ manifest }: RunRecord, request: RequestRecord, { by, reason, option }: Resolution): boolean {
  if (!manifest) return false;
  const isToolCall = request.kind === "approval" && request.action.command === null && manifest.toolServers.length > 0;
  const excuse = isToolCall && reason === GATED ? GATED : undefined;
  const own = decideByPreset(manifest.settings.approvals, request, excuse);
  return own?.status === "approved" && own.by === by && own.option === option;
}

/** Waits for a command. One is given until the worker says that it has it, so no lost answer loses a decision. */
export async function awaitCommands(
  { store, changes }: Coordinator,
  lease: Lease,
  received: string[],
  signal: AbortSignal,
): Promise<Command[]> {
  const deadline = Date.now() + COMMAND_WAIT_MS;
  const run = requireLease(store, lease);
  if (received.length > 0)
    store.write(() => {
      for (const id of received) markTaken(store, run, id);
    });
  for (;;) {
    if (requireLease(store, lease).stopRequested) return [{ type: "stop" }];
    const commands = untakenResolutions(store, run.id).map((each): Command => ({ type: "resolve", ...each }));
    const steer = nextSteer(store, run.taskId);
    const message = steer && !received.includes(steer.id) && readSteer(store, steer);
    if (message) commands.push({ type: "steer", id: steer.id, message });
    const left = deadline - Date.now();
    if (commands.length > 0 || left <= 0 || signal.aborted) return commands;
    await changes.next(run.taskId, left);
  }
}
