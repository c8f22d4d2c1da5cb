// A task's preview and a design's canvas each keep one port. Every start is a run of its own, which takes the port
// over only once it can serve.

import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Actor } from "../../model/actor.ts";
import { BelayError, errorCode } from "../../model/error.ts";
import type { Work } from "../../model/job.ts";
import { homeOf } from "../../runs/port.ts";
import { requestStop } from "../../runs/queue.ts";
import { reconcile } from "../../runs/recovery.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { readPayloads } from "../../store/events.ts";
import { isBusy, liveRunOf } from "../../store/runs.ts";
import { POLL_MS, type Store } from "../../store/store.ts";
import { getTask, isPortKnown, ownedBy, type TaskRecord, updateTask } from "../../store/tasks.ts";
import { discardTask } from "../../tasks/create.ts";
import { planJob, startRuns } from "../../tasks/enqueue.ts";
import { requireOpen } from "../../tasks/history.ts";
import { stopTasks } from "../../tasks/stop.ts";
import { asideLike } from "../aside.ts";

/** Below the range that the system hands out by itself. */
const PORTS = [20_000, 30_000] as const;
const LOOK_MS = 1000;

/** The address, if this start serves it now. */
export function servedBy(store: Store, { id }: TaskRecord): string | undefined {
  const live = liveRunOf(store, id);
  return live && !live.stopRequested ? readPayloads(store, live.id, "preview.serving")[0]?.url : undefined;
}

export function isStarting(store: Store, start: TaskRecord): boolean {
  return liveRunOf(store, start.id)?.stopRequested === 0 && !servedBy(store, start);
}

/** `wanted` is asked in the transaction. Only the latest start that has ended is kept, for its logs. */
export async function startServing(
  store: Store,
  owner: TaskRecord,
  { baseCommit, work, actor }: { baseCommit: string; work: Work; actor: Actor },
  wanted: () => boolean,
): Promise<void> {
  for (const old of ownedBy(store, owner.id)) if (!isBusy(store, old.id)) await discardTask(store, old);
  const start = asideLike(store, owner, { kind: "preview", owner: owner.id, baseCommit });
  await startRuns(store, () => {
    requireOpen(store, owner.id);
    return wanted() ? [{ ...planJob(store, start, work, actor), newTask: start }] : [];
  });
}

export function stopServing(store: Store, ownerId: string, actor: Actor, onlyStarting = false): Promise<void> {
  return stopTasks(
    store,
    ownedBy(store, ownerId).filter((start) => !onlyStarting || isStarting(store, start)),
    actor,
  );
}

/** Serves on the owner's port until the run is stopped, or `isOver`. */
export async function serveAt(run: Supervised, server: Server, isOver: () => boolean): Promise<void> {
  const { signal, journal, worktree } = run;
  try {
    journal.add({
      kind: "preview.serving",
      payload: { url: `http://127.0.0.1:${await homeOf(run).takePort(server, signal)}/` },
    });
    await journal.flush();
    // A home that was deleted has no way left to stop it.
    while (!isOver() && existsSync(worktree.path))
      await sleep(LOOK_MS, undefined, { signal }).catch(() => signal.throwIfAborted());
  } finally {
    server.close();
  }
}

export async function takePort(store: Store, start: TaskRecord, server: Server, signal: AbortSignal): Promise<number> {
  const ownerId = start.owner ?? "";
  const earlier = ownedBy(store, ownerId).filter(({ id }) => id !== start.id);
  store.commit(() => {
    for (const { id } of earlier) requestStop(store, id, { kind: "rule", name: "preview" });
  });
  for (let port = getTask(store, ownerId).port ?? newPort(store); ; ) {
    signal.throwIfAborted();
    const held = earlier.some(({ id }) => isBusy(store, id));
    try {
      await once(server.listen(port, "127.0.0.1"), "listening");
      store.commit(() => updateTask(store, ownerId, { port }));
      return port;
    } catch (cause) {
      if (errorCode(cause) !== "EADDRINUSE")
        throw new BelayError("port-unavailable", `Port ${port} cannot be opened (${errorCode(cause)}).`, "try again.", {
          cause,
        });
      if (held) await sleep(POLL_MS).then(() => reconcile(store));
      else port = newPort(store);
    }
  }
}

/** Never one that a board has had, because a browser keeps the board's token for that origin. */
function newPort(store: Store): number {
  const port = randomInt(...PORTS);
  return isPortKnown(store, port) ? newPort(store) : port;
}
