import type { EventKind } from "./event.ts";
import type { ApprovalPreset, SandboxMode } from "./task.ts";

interface Abortable {
  signal?: AbortSignal;
}

export interface RunOptions extends Abortable {
  prompt: string;
  /** Any folder of the repository. The default is the current one. */
  cwd?: string;
  runtime?: string;
  model?: string;
  effort?: string;
  approvals?: ApprovalPreset;
  sandbox?: SandboxMode;
  /** Shell commands, run besides the repository's own checks. */
  checks?: string[];
  /** Paths of text files and images. */
  attachments?: string[];
  /** Stops a run whose agent reports more than this. */
  maxTokens?: number;
  maxCost?: number;
  /** The revision to start from. The default is the checkout's HEAD. */
  base?: string;
}

export interface TurnOptions extends Abortable {
  /** Go on with the task's files, but in a new conversation. */
  newSession?: boolean;
}

export interface SendOptions extends TurnOptions {
  attachments?: string[];
  /** Add to the turn in progress, instead of waiting for it to end. */
  steer?: boolean;
}

export interface EventOptions extends Abortable {
  /** Wait for more until the task has no live or queued run. */
  follow?: boolean;
  /** Begin with the run that started last, not with the task's first. */
  latest?: boolean;
  /** Kinds to leave out. They are not read at all, which matters for `tool.diff`. */
  omit?: EventKind[];
}
