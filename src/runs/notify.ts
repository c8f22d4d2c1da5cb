// Tells the user's `notify` command or address of what needs them. A process of its own does that, so that nothing waits
// for it or fails by it. Each event is told at most once.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { readHomeSettings } from "../config/home-settings.ts";
import { logError, logged } from "../diagnostics/log.ts";
import { setNodeOptionsAside } from "../environment/node-options.ts";
import type { Batch } from "../model/batch.ts";
import { describeProgress } from "../model/batch.ts";
import type { Problem } from "../model/error.ts";
import { isCleared } from "../model/evidence.ts";
import { isPlan } from "../model/job.ts";
import { pathOf } from "../model/paths.ts";
import type { RequestRecord } from "../model/request.ts";
import { TASK_KINDS } from "../model/task-kinds.ts";
import { safeLine } from "../model/wording.ts";
import { getBatch } from "../store/batches.ts";
import { portServing } from "../store/boards.ts";
import type { RunRecord } from "../store/runs.ts";
import { isIdle, isNews } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { failedChecks, getTask } from "../store/tasks.ts";
import { findWait } from "../store/waits.ts";

const MAX_TEXT = 500;

/** All of it is redacted already, as it is stored. */
interface Notification {
  event: "needs-you" | "failed" | "finished";
  /** One line that says it all, for a service that shows only this. */
  text: string;
  task: { id: string; title: string; repository: string };
  /** The id of the request that waits. */
  request: string | null;
  /** Set if it is about a whole batch. `task` then describes that. */
  batch?: string;
  /** Opens it on the board, and holds no token. */
  url: string | null;
  at: string;
}

/** Call it inside the transaction that opens the request. */
export function notifyOfRequest(store: Store, taskId: string, { id, title }: RequestRecord): void {
  notify(store, getTask(store, taskId), { event: "needs-you", request: id }, `needs you: ${title}`);
}

/** Call it inside the transaction in which the scheduler finds that nothing follows the run. */
export function notifyOfEnd(store: Store, run: RunRecord, ruleFailure?: string): void {
  const task = getTask(store, run.taskId);
  if (!TASK_KINDS[task.kind].isConversation || !isIdle(store, task.id)) return;
  // A halt has been told, and a task that waits has not ended.
  if (task.course?.halt || findWait(store, task.id) || isInRunningBatch(store, task)) return;
  const fault = ruleFailure ?? (isNews(run) && faultOf(task, run));
  if (fault) notify(store, task, { event: "failed", request: null }, `failed: ${fault}`);
  else if (isNews(run) && !isPlan(run.job)) notify(store, task, { event: "finished", request: null }, "has finished.");
}

export function notifyOfHalt(store: Store, task: TaskRecord, { message }: Pick<Problem, "message">): void {
  if (!isInRunningBatch(store, task))
    notify(store, task, { event: "needs-you", request: null }, `needs you: ${message}`);
}

/** A batch is told of once, at its end. */
function isInRunningBatch(store: Store, { batch }: TaskRecord): boolean {
  return batch !== null && getBatch(store, batch).endedAt === null;
}

export function notifyOfBatch(store: Store, batch: Batch): void {
  const { id, title, repository, state, reason } = batch;
  const kind = { event: state === "done" ? "finished" : "needs-you", request: null, batch: id } as const;
  notify(
    store,
    { id, title, repository: { path: repository }, kind: "task", owner: null },
    kind,
    `has ended: ${describeProgress(batch)}. ${reason ?? ""}`.trim(),
  );
}

/** For a pull request that was followed to its end. */
export function notifyOfClosing(store: Store, task: TaskRecord): void {
  const { state, pullRequest } = task.evidence.delivery ?? {};
  if (state === "merged") notify(store, task, { event: "finished", request: null }, "is merged.");
  else
    notifyOfHalt(store, task, { message: `Its pull request was ${pullRequest?.state}, and the work has not landed.` });
}

function faultOf(task: TaskRecord, { job, outcome, checkpoint }: RunRecord): string | undefined {
  const { review } = task.evidence;
  if (outcome?.error) return outcome.error.message;
  if (job.purpose === "review")
    return review && !isCleared(review) ? `The review's verdict is ${review.verdict}.` : undefined;
  const isChecked = (job.purpose === "edit" && !job.plan) || job.purpose === "check";
  if (isChecked && task.worktree && !checkpoint) return "Its files could not be read, so nothing was verified.";
  const failed = isChecked ? failedChecks(task, checkpoint?.tree) : [];
  return failed.length > 0 ? `Failed checks: ${failed.join(", ")}.` : undefined;
}

function notify(
  store: Store,
  task: Pick<TaskRecord, "id" | "title" | "kind" | "owner"> & { repository: { path: string } },
  kind: Pick<Notification, "event" | "request" | "batch">,
  words: string,
): void {
  const { id, title, repository } = task;
  const path = kind.request ? `/inbox/${kind.request}` : kind.batch ? `/batches/${kind.batch}` : pathOf(task);
  const text = safeLine(`"${title}" (${id}) ${words}`).slice(0, MAX_TEXT).toWellFormed();
  const notification = {
    ...kind,
    text,
    task: { id, title, repository: repository.path },
    at: new Date().toISOString(),
  };
  store.afterCommit(() => {
    try {
      const settings = readHomeSettings(store.home);
      if (!settings.notify.command && !settings.notify.url) return;
      const board = settings.board.url ?? localBoard(store);
      send(store.home, { ...notification, url: board && board + path });
    } catch (error) {
      logError("notifying", error);
    }
  });
}

function localBoard(store: Store): string | null {
  const port = portServing(store, "pages");
  return port === undefined ? null : `http://127.0.0.1:${port}`;
}

function send(home: string, notification: Notification): void {
  const entry = createRequire(import.meta.url).resolve("#notifier");
  const child = spawn(process.execPath, [entry, home], {
    cwd: home,
    env: setNodeOptionsAside(process.env),
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.on("error", logged("notifying")).unref();
  child.stdin.on("error", logged("notifying")).end(`${JSON.stringify(notification)}\n`);
}
