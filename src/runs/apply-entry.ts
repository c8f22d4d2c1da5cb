import { isDeepStrictEqual } from "node:util";
import type { Entry, EventKind } from "../model/event.ts";
import { checksOf, saveCheck } from "../store/checks.ts";
import { updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, updateTask } from "../store/tasks.ts";
import { type Claim, dropSteer } from "./queue.ts";

/** Intents and outcomes, which must survive a power cut. */
export const DURABLE: EventKind[] = ["prompt.sent", "gateway.sent", "turn.ended", "setup.finished"];

/** Brings the rows that are read often up to date with an entry, in the transaction that journals it. */
export function applyEntry(store: Store, { id, taskId }: Claim, entry: Entry): void {
  switch (entry.kind) {
    case "runtime.reprobed":
      updateRun(store, id, { manifest: entry.payload.manifest });
      break;
    case "setup.finished":
      updateTask(store, taskId, { setupTree: entry.payload.tree });
      break;
    case "session.opened":
      updateRun(store, id, { sessionId: entry.source?.sessionId ?? null });
      break;
    case "prompt.sent":
      updateRun(store, id, { promptSent: 1 });
      break;
    case "usage.updated":
      if (entry.payload.cost) updateRun(store, id, { cost: entry.payload.cost });
      if (entry.payload.tokens) updateRun(store, id, { tokens: entry.payload.tokens });
      break;
    case "controls.observed": {
      const task = getTask(store, taskId);
      const controls = { sessionId: entry.source?.sessionId ?? null, controls: entry.payload.controls };
      if (!isDeepStrictEqual(controls, task.controls))
        updateTask(store, taskId, { controls, controlsRevision: task.controlsRevision + 1 });
      break;
    }
    case "steer.read":
      dropSteer(store, { id: entry.payload.id, taskId });
      break;
    case "steer.returned":
      updateRun(store, entry.payload.id, { steer: null });
      break;
    case "turn.ended":
      updateRun(store, id, { outcome: entry.payload });
      break;
    case "checks.started":
      for (const name of entry.payload.names)
        saveCheck(store, taskId, { name, status: "running", tree: entry.payload.tree });
      break;
    case "check.finished": {
      const { name, failure, tree } = entry.payload;
      saveCheck(store, taskId, { name, status: failure ? "failed" : "passed", tree });
      break;
    }
    case "checks.changed-tree":
      for (const { name } of checksOf(store, taskId)) {
        saveCheck(store, taskId, {
          name,
          status: entry.payload.rerun ? "running" : "failed",
          tree: entry.payload.tree,
        });
      }
      break;
  }
}
