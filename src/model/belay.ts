import type { Batch } from "./batch.ts";
import type { DiffChoice } from "./diff.ts";
import type { Event, JournalEvent } from "./event.ts";
import type {
  AgentChoice,
  BatchOptions,
  CheckOptions,
  DeliveryOptions,
  EventOptions,
  ForkOptions,
  JournalOptions,
  PullRequestOptions,
  RaceOptions,
  RunOptions,
  SendOptions,
  TaskChange,
  TurnOptions,
} from "./options.ts";
import type { Receipt } from "./receipt.ts";
import type { Decision, Request } from "./request.ts";
import type { Removal, Task } from "./task.ts";

/**
 * An open home. `task` and `request` are ids or unique prefixes. A method that starts a run returns once it has
 * started: the run goes on in a process of its own, also after `close` and after this program ends.
 * An error with a known cause is a `BelayError`.
 */
export interface Belay {
  /** Makes a task, and starts its first run. */
  run(options: RunOptions): Promise<Task>;
  /** Starts a task from the backlog, on the newest commit of its branch. */
  start(task: string, options?: Pick<TurnOptions, "signal">): Promise<Task>;
  /** A follow-up in the same session. During a run it is queued. */
  send(task: string, prompt: string, options?: SendOptions): Promise<Task>;
  /** Sends again what did not complete. */
  retry(task: string, options?: TurnOptions): Promise<Task>;
  /** A new task with this one's files and a branch of its conversation, or for a `runtime` a summary of it. */
  fork(task: string, prompt?: string, options?: ForkOptions): Promise<Task>;
  set(task: string, change: TaskChange): Promise<Task>;
  /** Runs the checks again. */
  check(task: string, options?: CheckOptions): Promise<Task>;
  review(task: string, options?: AgentChoice): Promise<Task>;
  /** One task for each runtime. */
  race(options: RaceOptions): Promise<Task[]>;
  /** Starts a batch, or adds to one. It goes on in processes of its own. */
  batch(options: BatchOptions): Promise<Batch>;
  /** Newest first. */
  batches(): Promise<Batch[]>;
  showBatch(batch: string): Promise<Batch>;
  stopBatch(batch: string): Promise<Batch>;
  resumeBatch(batch: string, budget?: Pick<RunOptions, "maxTokens" | "maxCost">): Promise<Batch>;
  /** Returns once the run and all its processes have ended. */
  stop(task: string): Promise<Task>;
  /** Returns once the task has no live or queued run. */
  wait(task: string, options?: { signal?: AbortSignal }): Promise<Task>;
  /** Removes a task's worktree and records, after saving its files under `savedRef`. */
  remove(task: string): Promise<Removal>;

  accept(task: string, options?: Pick<DeliveryOptions, "force" | "tree">): Promise<Task>;
  /** Like `pr`, it returns once its run has started. After `wait`, the task's `failure` says why it did not land. */
  merge(task: string, options?: DeliveryOptions): Promise<Task>;
  /** Pushes the task's branch, and opens or reuses a draft pull request. */
  pr(task: string, options?: PullRequestOptions): Promise<Task>;
  receipt(task: string): Promise<Receipt>;

  task(task: string): Promise<Task>;
  /** Newest first. */
  tasks(options?: { limit?: number; search?: string }): Promise<Task[]>;
  events(task: string, options?: EventOptions): AsyncIterable<Event>;
  /** The same with their cursors, from which a reader can resume, and for all tasks at once. */
  journal(options?: JournalOptions): AsyncIterable<JournalEvent>;
  /** The task's changes as a unified diff. If `redacted`, a secret in it was masked. */
  diff(task: string, options?: DiffChoice): Promise<{ patch: Uint8Array; redacted: boolean }>;

  /** Pending requests, oldest first. */
  inbox(): Promise<Request[]>;
  request(request: string): Promise<Request>;
  /** Exactly one decision wins. A later one is refused with `already-decided`. */
  decide(request: string, decision: Decision): Promise<Request>;
  close(): void;
}
