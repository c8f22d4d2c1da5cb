import { Bell } from "../process/bell.ts";
import { boardPorts } from "../store/boards.ts";
import { readReply } from "../store/events.ts";
import { eraseHeldInput } from "../store/held.ts";
import { markTaken, resolveRequest, untakenResolutions } from "../store/requests.ts";
import { type LiveRun, NUDGE, nextSteer } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { isDurable, record } from "./apply-entry.ts";
import type { HomePort, RunPort } from "./port.ts";
import { reprobe } from "./probe-cache.ts";
import type { Claim } from "./queue.ts";
import { requireParentUnchanged } from "./session.ts";
import { openRequest, readSteer, requireHeld, takeSteer } from "./writes.ts";

/** The port of a supervisor on the store's own machine. */
export function localPort(store: Store, claim: Claim, home: HomePort): RunPort {
  const fence = (): LiveRun => requireHeld(store, claim);
  const fenced = <T>(level: "write" | "commit", body: (live: LiveRun) => T): T => store[level](() => body(fence()));

  const bell = new Bell();
  process.on(NUDGE, bell.ring);

  return {
    bell,
    home,
    async append(entries) {
      fenced(entries.some(isDurable) ? "commit" : "write", () => record(store, claim, entries));
      if (entries.some(({ kind }) => kind === "prompt.sent")) eraseHeldInput(store, claim);
    },

    async openRequest(request, resolution) {
      fenced("commit", (live) => openRequest(store, live, request, resolution));
    },

    async closeRequest(id, resolution) {
      fenced("commit", () => resolveRequest(store, id, resolution));
    },

    async takeCommands(steerable) {
      // Read first, so that a supervisor with nothing to do never takes the write lock.
      if (fence().stopRequested) return [{ type: "stop" }];
      const steer = steerable ? nextSteer(store, claim.taskId) : undefined;
      const message = steer && readSteer(store, steer);
      if (message) {
        fenced("commit", () => takeSteer(store, claim, steer));
        // More may wait behind it.
        bell.ring();
        return [{ type: "steer", id: steer.id, message }];
      }
      const resolutions = untakenResolutions(store, claim.id);
      if (resolutions.length === 0) return [];
      return fenced("write", ({ stopRequested }) => {
        if (stopRequested) return [];
        for (const { id } of resolutions) markTaken(store, claim, id);
        return resolutions.map((taken) => ({ type: "resolve", ...taken }));
      });
    },

    reprobe: (manifest, signal) => reprobe(store, manifest, signal),
    confirmFork: async () => requireParentUnchanged(store, getTask(store, claim.taskId)),
    reply: async () => readReply(store, claim.id),
    boardPorts: async () => boardPorts(store),
  };
}
