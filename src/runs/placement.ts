// Which worker a remote run is for, and why none has it yet. Temporal decides among those that could take it.

import type { Offer, Terms } from "../model/cluster.ts";
import { BelayError, toError } from "../model/error.ts";
import { step } from "../model/step.ts";
import { shortName } from "../runtimes/registry.ts";
import { getBatch, isStackable } from "../store/batches.ts";
import { liveBoards } from "../store/boards.ts";
import { isHeld } from "../store/holds.ts";
import { queueOf } from "../store/merges.ts";
import { liveRuns, nextRun, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { findWait } from "../store/waits.ts";
import { allWorkers, getWorker, isPresent, stateOf, type WorkerRecord } from "../store/workers.ts";
import { continuationOf } from "./session.ts";

/** Why no board dispatches now, if none does. */
export function whyNoDispatch(store: Store): BelayError | undefined {
  const boards = liveBoards(store);
  const links = boards.flatMap(({ temporal }) => temporal ?? []);
  if (links.some(({ problem }) => !problem)) return undefined;
  if (links[0]?.problem) return toError(links[0].problem);
  return boards.length === 0
    ? new BelayError("no-board", "Remote runs go through the board, which is not running.", "start `belay board`.")
    : new BelayError("no-board", "The board was started before `cluster.temporal` was set.", "restart `belay board`.");
}

export function offerOf({ offers }: WorkerRecord, runtime: string): Offer | undefined {
  return offers.find((offer) => offer.runtime === runtime);
}

/** What an agent wrote in a sandbox never runs in the open. */
export function termsNow({ remote }: TaskRecord, runs: RunRecord[]): Terms | null {
  const confined = runs.some(({ job, manifest }) => job.purpose === "edit" && manifest?.sandbox);
  return remote && confined ? { ...remote, sandbox: "required" } : remote;
}

/** The worker that has the task's session. */
export function holderOf(store: Store, task: TaskRecord, runs: RunRecord[]): WorkerRecord | undefined {
  const id = continuationOf(task, runs)?.worker;
  return id ? getWorker(store, id) : undefined;
}

/** The one worker that must take the run, or none if any will do. */
export function workerFor(
  store: Store,
  task: TaskRecord,
  runs: RunRecord[],
  { remote }: RunRecord,
): WorkerRecord | undefined {
  const holder = holderOf(store, task, runs);
  if (!holder || !remote || remote.readOnly) return undefined;
  // A new session needs no holder, but that one has run setup, and may have edits that never came back.
  const fits = stateOf(holder) === "online" && offerOf(holder, remote.runtime);
  return remote.session !== "create" || fits ? holder : undefined;
}

export function workerGone(task: TaskRecord, worker: WorkerRecord): BelayError {
  const message = `Worker ${worker.name} has this task's session, and is ${stateOf(worker)}. Nothing was sent.`;
  const hint =
    "start that worker again, or hand the files to another: fork the task with a summary, or begin a new session.";
  const next = step("fork", task.id, { runtime: shortName(task.runtime) });
  return new BelayError("worker-gone", message, hint, { option: "newSession", next });
}

/** What the task's next run waits for, if anything. */
export function whyWaiting(store: Store, task: TaskRecord, runs: RunRecord[]): string | null {
  const next = nextRun(runs);
  if (next?.worker && liveBoards(store).length === 0) return "Its worker waits for the board: start `belay board`.";
  const queue = next?.job.purpose === "merge" ? queueOf(store, next.id) : [];
  const ahead = queue[queue.findIndex(({ id }) => id === next?.id) - 1];
  if (ahead) return `It is in the merge queue, behind task ${ahead.taskId}.`;
  const wait = next ? undefined : findWait(store, task.id);
  if (wait?.cause) return `${wait.cause.message} Belay tries again at ${wait.dueAt}.`;
  if (!next || next.startedAt) return null;
  const awaited = task.after.some((id) => isStackable(store, task, id)) ? "done" : "merged";
  if (task.after.length > 0)
    return `It starts once ${task.after.join(" and ")} ${task.after.length > 1 ? "are" : "is"} ${awaited}.`;
  if (isHeld(store, next.id))
    return task.batch && getBatch(store, task.batch).stopped
      ? "Its batch is stopped."
      : "Its runtime is at a usage limit.";
  if (!next.remote) return "It starts when fewer agents are running.";
  const problem = whyNoDispatch(store);
  return problem?.message ?? whyUntaken(store, next.remote.runtime, workerFor(store, task, runs, next));
}

function whyUntaken(store: Store, runtime: string, holder: WorkerRecord | undefined): string {
  const live = liveRuns(store);
  const isBusy = ({ id, concurrency }: WorkerRecord): boolean =>
    live.filter(({ worker }) => worker === id).length >= concurrency;
  if (holder) {
    const state = stateOf(holder) === "online" ? isBusy(holder) && "busy" : stateOf(holder);
    return `It waits for worker ${holder.name}, which has its session${state ? ` and is ${state}` : ""}.`;
  }
  const name = shortName(runtime);
  const present = allWorkers(store).filter(isPresent);
  const fitting = present.filter((worker) => offerOf(worker, runtime));
  const taking = fitting.filter((worker) => stateOf(worker) === "online");
  if (present.length === 0) return "No worker is online. `belay worker` starts one.";
  if (fitting.length === 0) return `No worker that is online has ${name} ready.`;
  if (taking.length === 0) return `Every worker with ${name} is draining.`;
  return taking.every(isBusy) ? `Every worker with ${name} is busy.` : "A worker is about to take it.";
}
