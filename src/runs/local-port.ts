import { join } from "node:path";
import { BelayError } from "../model/error.ts";
import { boardPorts } from "../store/boards.ts";
import { appendEvents } from "../store/events.ts";
import { eraseHeldInput } from "../store/held.ts";
import { hasUntakenResolutions, insertRequest, resolveRequest, takeResolutions } from "../store/requests.ts";
import { type LiveRun, nextSteer, type RunRecord, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { agentFolders, cachePath, getTask, scratchPath } from "../store/tasks.ts";
import { DURABLE, record } from "./apply-entry.ts";
import { startWaiting } from "./dispatch.ts";
import { readMessage, readRecap } from "./message.ts";
import type { Assignment, Message, RunPort } from "./port.ts";
import { probeAfresh } from "./probe-cache.ts";
import { type Claim, holds, settleRun } from "./queue.ts";
import { continuationOf, requireParentUnchanged } from "./session.ts";
import { releaseCheckout } from "./workspace.ts";

export function readAssignment(store: Store, claim: Claim): Assignment {
  const task = getTask(store, claim.taskId);
  const runs = runsOf(store, task.id);
  const run = runs.find(({ id }) => id === claim.id);
  const manifest = run?.manifest;
  const { worktree, setupTree } = task;
  const settings = manifest?.launcher.readOnly ? manifest.settings : task.settings;
  const edits = run?.job.purpose === "edit";
  const { sessionId = null, cutOff = null, cost = 0 } = (edits && continuationOf(task, runs)) || {};
  if (!run || !worktree) throw new Error(`Run ${claim.id} was dispatched without a worktree`);
  if (manifest && manifest.session !== "create" && sessionId === null) {
    throw new BelayError(
      "session-lost",
      "The session's id held a secret, so Belay did not keep it.",
      "pass --new-session.",
    );
  }
  const scratch = scratchPath(store, task.id);
  const launch = manifest ?? runs.findLast((other) => other.startedAt && other.job.purpose === "edit")?.manifest;
  return {
    launchDigest: launch?.digest ?? "",
    home: store.home,
    scratch,
    // What a read-only turn downloads must not reach the checks.
    cache: manifest?.launcher.readOnly ? join(scratch, "cache") : cachePath(store, task.id),
    kind: task.kind,
    job: run.job,
    branch: task.branch,
    unmerged: task.unmerged === 1,
    untouched: task.startTree === task.baseCommit && !runs.some(({ promptSent }) => promptSent),
    runId: claim.id,
    taskId: task.id,
    worktree,
    settings,
    setup: setupTree === null ? settings.setup : null,
    environment: launch?.launcher.environment ?? {
      names: settings.env,
      sensitive: [],
    },
    turn: manifest
      ? {
          manifest,
          message: readMessage(store, run),
          scratch: join(scratch, "agent"),
          agentFolders: agentFolders(store, task),
          sessionId,
          forkedIn: manifest.session === "fork" ? task.forkedFrom?.directory : undefined,
          recap: cutOff && readRecap(store, cutOff, run),
          sessionCost: cost,
          notes: edits ? task.notes : [],
        }
      : null,
  };
}

/** The port of a supervisor on the store's own machine. */
export function localPort(store: Store, claim: Claim): RunPort {
  const fence = (): LiveRun => {
    const live = holds(store, claim);
    if (live) return live;
    throw new BelayError("fenced", `Run ${claim.id} has ended or changed hands.`, "");
  };
  const fenced = <T>(level: "write" | "commit", body: (live: LiveRun) => T): T => store[level](() => body(fence()));

  return {
    async append(entries) {
      fenced(entries.some(({ kind }) => DURABLE.includes(kind)) ? "commit" : "write", () =>
        record(store, claim, entries),
      );
      if (entries.some(({ kind }) => kind === "prompt.sent")) eraseHeldInput(store, claim);
    },

    async openRequest(request, resolution) {
      fenced("commit", ({ stopRequested }) => {
        insertRequest(store, claim, request);
        const first =
          resolution ??
          (stopRequested ? ({ status: "cancelled", by: "belay", reason: "the run was stopped" } as const) : null);
        if (first) resolveRequest(store, request.id, first);
      });
    },

    async closeRequest(id, resolution) {
      fenced("commit", () => resolveRequest(store, id, resolution));
    },

    async takeCommands(steerable) {
      // Read first, so that a supervisor with nothing to do never takes the write lock.
      if (fence().stopRequested) return [{ type: "stop" }];
      const steer = steerable ? nextSteer(store, claim.taskId) : undefined;
      if (steer) {
        const message = readIntact(store, steer);
        fenced("commit", () => {
          updateRun(store, steer.id, { steer: message ? "taken" : null });
          if (message)
            appendEvents(store, claim, [{ kind: "steer.sent", payload: { id: steer.id, prompt: steer.prompt ?? "" } }]);
        });
        return message ? [{ type: "steer", id: steer.id, message }] : [];
      }
      if (!hasUntakenResolutions(store, claim.id)) return [];
      return fenced("write", ({ stopRequested }) =>
        stopRequested ? [] : takeResolutions(store, claim.id).map((taken) => ({ type: "resolve", ...taken })),
      );
    },

    async reprobe({ launcher, settings }, signal) {
      return (await probeAfresh(store, launcher, { startupMs: settings.timeouts.startup, signal })).runtime;
    },

    async confirmFork() {
      requireParentUnchanged(store, getTask(store, claim.taskId));
    },

    boardPorts: async () => boardPorts(store),

    async settle(outcome, tree) {
      await releaseCheckout(store, fence().taskId);
      await startWaiting(store, () => {
        fence();
        settleRun(store, claim, outcome, tree);
        return claim.taskId;
      });
    },
  };
}

/** A steer that cannot be read must not end the turn. It waits, and fails as a run of its own. */
function readIntact(store: Store, steer: RunRecord): Message | undefined {
  try {
    return readMessage(store, steer);
  } catch {
    return undefined;
  }
}
