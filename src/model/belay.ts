import type { ControlChange, ControlSet } from "./control.ts";
import type { Event } from "./event.ts";
import type { LaunchManifest } from "./manifest.ts";
import type { EventOptions, RunOptions, SendOptions, TurnOptions } from "./options.ts";
import type { Decision, Request } from "./request.ts";
import type { RuntimeReport } from "./runtime-report.ts";
import type { Task } from "./task.ts";

/**
 * An open home. `task` and `request` are ids or unique prefixes. A method that starts a run returns once it has
 * started: the run goes on in a process of its own, also after `close` and after this program ends.
 * A refusal is a `BelayError`.
 */
export interface Belay {
  /** Makes a task, and starts its first run. */
  run(options: RunOptions): Promise<Task>;
  /** What `run` would launch. */
  plan(options: RunOptions): Promise<LaunchManifest>;
  /** A follow-up in the same session. During a run it is queued. */
  send(task: string, prompt: string, options?: SendOptions): Promise<Task>;
  /** Sends again what did not complete. */
  retry(task: string, options?: TurnOptions): Promise<Task>;
  /** A new task with this one's files and a branch of its conversation. */
  fork(task: string, prompt?: string, options?: TurnOptions): Promise<Task>;
  /** Runs the checks again. */
  check(task: string): Promise<Task>;
  /** Returns once the run and all its processes have ended. */
  stop(task: string): Promise<Task>;
  /** Returns once the task has no live or queued run. */
  wait(task: string, options?: { signal?: AbortSignal }): Promise<Task>;
  /** Removes a task's worktree and records, after saving its files under `savedRef`. */
  remove(task: string): Promise<{ id: string; savedRef: string | null }>;

  task(task: string): Promise<Task>;
  /** Newest first. */
  tasks(options?: { limit?: number }): Promise<Task[]>;
  events(task: string, options?: EventOptions): AsyncIterable<Event>;
  /** The task's changes as a unified diff. If `redacted`, a secret in it was masked. */
  diff(task: string): Promise<{ patch: Uint8Array; redacted: boolean }>;

  /** Pending requests, oldest first. */
  inbox(): Promise<Request[]>;
  request(request: string): Promise<Request>;
  /** Exactly one decision wins. A later one is refused with `already-decided`. */
  decide(request: string, decision: Decision): Promise<Request>;

  controls(task: string): Promise<ControlSet>;
  /** Only while the task is idle. It takes effect with the next turn. */
  setControl(task: string, change: ControlChange): Promise<ControlSet>;

  runtimes(name?: string): Promise<RuntimeReport[]>;
  close(): void;
}
