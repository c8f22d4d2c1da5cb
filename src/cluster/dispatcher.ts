import { setTimeout as sleep } from "node:timers/promises";
import { logged } from "../diagnostics/log.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import { workerFor, workerGone } from "../runs/placement.ts";
import { beginRun, settleRun } from "../runs/queue.ts";
import { dueRemoteRuns, findRun, type LiveRun, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { allWorkers, isExpired, markOffline, stateOf } from "../store/workers.ts";
import type { Changes } from "./changes.ts";
import type { Temporal } from "./connection.ts";
import { loseRun } from "./landing.ts";
import { queues, type Ticket } from "./protocol.ts";

const LOOK_MS = 1000;
/** Before a run is offered again, or Temporal is asked again. */
const PAUSE_MS = 250;
const SILENT = "stopped answering";

interface Followed {
  ticket: Ticket;
  cancelled: boolean;
}

/** Gives Temporal each remote run that is due, and acts when its workflow ends. It keeps nothing that a restart would lose. */
export class Dispatcher {
  readonly #store: Store;
  readonly #temporal: Temporal;
  readonly #board: string;
  readonly #followed = new Map<string, Followed>();

  constructor(store: Store, temporal: Temporal, board: string) {
    this.#store = store;
    this.#temporal = temporal;
    this.#board = board;
  }

  async run(changes: Changes): Promise<never> {
    for (;;) {
      await this.#look().catch(logged("dispatching remote runs"));
      await changes.next(null, LOOK_MS);
    }
  }

  async #look(): Promise<void> {
    const store = this.#store;
    const due = new Map(dueRemoteRuns(store).map((run) => [run.id, run]));
    const workers = allWorkers(store);
    const gone = workers.filter((worker) => worker.revoked || isExpired(worker));
    for (const { id, said } of gone) if (said !== "offline") markOffline(store, id);
    for (const run of due.values()) if (!this.#followed.has(run.id)) void this.#follow(run);

    for (const [id, followed] of this.#followed) {
      const run = due.get(id);
      if (!run || run.stopRequested) this.#cancel(followed);
      const worker = workers.find((each) => each.id === (run?.worker ?? run?.offeredTo));
      if (!run || !worker) continue;
      if (run.worker) {
        if (worker.revoked) await loseRun(store, followed.ticket, "had its token revoked");
        // Or a stop would wait for ever when Temporal is away too.
        else if (run.stopRequested && isExpired(worker)) await loseRun(store, followed.ticket, SILENT);
      } else if (stateOf(worker) !== "online") {
        const anyWillDo = findRun(store, id)?.remote?.session === "create";
        if (anyWillDo && offerAgain(store, followed.ticket)) this.#cancel(followed);
        if (!anyWillDo && gone.includes(worker))
          failUntaken(store, run, workerGone(getTask(store, run.taskId), worker));
      }
    }
  }

  async #follow({ id, taskId, generation, worker: taker }: LiveRun): Promise<void> {
    const store = this.#store;
    const ticket = { runId: id, taskId, generation };
    const followed: Followed = { ticket, cancelled: false };
    this.#followed.set(id, followed);
    try {
      const runs = runsOf(store, taskId);
      const run = runs.find((each) => each.id === id);
      if (run?.remote && !taker) {
        const offeredTo = run.offeredTo ?? workerFor(store, getTask(store, taskId), runs, run)?.id;
        if (offeredTo) store.write(() => updateRun(store, id, { offeredTo }));
        const queue = offeredTo
          ? queues.worker(this.#board, offeredTo)
          : queues.runtime(this.#board, run.remote.runtime);
        await this.#temporal.offer(ticket, queue);
      }
      await this.#temporal.over(ticket);
      followed.cancelled = true;
      if (!offerAgain(store, ticket)) await loseRun(store, ticket, SILENT);
    } catch {
      // Temporal or the store is unavailable, which says nothing of the run.
    }
    await sleep(PAUSE_MS);
    this.#followed.delete(id);
  }

  /** A stop also reaches a worker this way, should it be cut off from the board. */
  #cancel(followed: Followed): void {
    if (followed.cancelled) return;
    followed.cancelled = true;
    // A worker that settled the run is about to end the workflow itself.
    if (findRun(this.#store, followed.ticket.runId)?.checkpoint) return;
    this.#temporal.cancel(followed.ticket).catch(() => {
      // The next look tries again.
      followed.cancelled = false;
    });
  }
}

/** Only a run that no worker took, so nothing of it was ever sent. */
function offerAgain(store: Store, { runId, generation }: Ticket): boolean {
  return store.write(() => {
    const run = findRun(store, runId);
    if (run?.worker) return false;
    if (run?.generation === generation) updateRun(store, runId, { generation: generation + 1, offeredTo: null });
    return true;
  });
}

/** Its prompt is kept for `retry`. */
function failUntaken(store: Store, { id }: LiveRun, error: unknown): void {
  store.commit(() => {
    const run = findRun(store, id);
    if (!run || run.startedAt || run.endedAt) return;
    beginRun(store, run);
    settleRun(store, run, outcomeOfError(error, false), null);
  });
}
