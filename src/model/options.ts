import type { EventKind } from "./event.ts";
import type { ApprovalPreset, SandboxMode } from "./task.ts";

interface Abortable {
  signal?: AbortSignal;
}

/** A text file or an image: its path, or its name and content. */
export type AttachmentSource = string | { name: string; content: Uint8Array };

export interface AgentChoice extends Abortable {
  runtime?: string;
  model?: string;
  effort?: string;
}

export interface PromptOptions extends AgentChoice {
  prompt: string;
  /** Any folder of the repository. The default is the current one. */
  cwd?: string;
  sandbox?: SandboxMode;
  attachments?: AttachmentSource[];
}

export interface RunOptions extends Omit<PromptOptions, "prompt"> {
  /** It may be left out for an issue. */
  prompt?: string;
  /** Its number or its link. The agent gets its title, text and comments, and the pull request closes it. */
  issue?: number | string;
  /** The default is the start of the prompt. */
  title?: string;
  /** The default follows the `branch` setting. */
  branch?: string;
  /** Start from the checkout's uncommitted work too, which stays in place. */
  withChanges?: boolean;
  /** The agent first proposes a plan, which a person approves or sends back. */
  plan?: boolean;
  approvals?: ApprovalPreset;
  /** Shell commands, run besides the repository's own checks. */
  checks?: string[];
  /** How many times in a row failed checks go back to the agent. With a review or a delivery, findings and conflicts count too. */
  fix?: number;
  /** A runtime, or `runtime:model`, that reviews the work once its checks pass. */
  review?: string;
  /** Deliver it through the gate once it has passed, with nobody there. */
  deliver?: "merge" | "pr";
  /** Tasks that must be merged first. It starts from the result. */
  after?: string[];
  /** Stops a run whose agent reports more than this. */
  maxTokens?: number;
  maxCost?: number;
  /** The revision to start from. The default is the checkout's HEAD. */
  base?: string;
  /** A discussion that the agent gets along with the prompt. */
  from?: string;
  /** Run its agents on workers, through the running board. */
  remote?: boolean;
  /** Write the task now, and leave it for `start`. */
  backlog?: boolean;
}

export interface RaceOptions extends Omit<RunOptions, "runtime" | "backlog" | "branch" | "review" | "deliver"> {
  /** Each is a runtime, or `runtime:model`. */
  runtimes: string[];
}

export interface TurnOptions extends Abortable {
  /** Go on with the task's files, but in a new conversation. */
  newSession?: boolean;
}

export interface SendOptions extends TurnOptions {
  /** The agent first proposes a plan, which a person approves or sends back. */
  plan?: boolean;
  attachments?: AttachmentSource[];
  /** Add to the turn in progress, instead of waiting for it to end. */
  steer?: boolean;
  /** The review's findings to send along, numbered from 1. */
  findings?: number[] | "all";
  /** Send along the output of the checks that failed. */
  failedChecks?: boolean;
  /** First send the follow-ups that were held back. The prompt may then be empty. */
  unsent?: boolean;
  /** The handles of comments on the pull request, to send along. */
  prComments?: string[];
}

export interface FollowUpOptions extends SendOptions {
  /** The ids of saved line comments to send along. */
  comments?: string[];
}

export interface ForkOptions extends TurnOptions, AgentChoice {}

/** What is left out stays as it is. */
export interface TaskChange {
  title?: string;
  branch?: string;
  /** From the next run on. */
  approvals?: ApprovalPreset;
  /** In place of those that the task was given. The repository's own stay. */
  checks?: string[];
  /** Remove the follow-ups that were held back. */
  dropUnsent?: boolean;
}

export interface CheckOptions {
  /** Also run the change's tests on the base. */
  prove?: boolean;
  /** First take the checkout's setup and checks as they are, also where that drops a check. */
  updateSettings?: boolean;
}

export interface DeliveryOptions {
  /** Go on despite failed or stale evidence. It is recorded. */
  force?: boolean;
  /** The tree that the person looked at. Any other is refused, also with `force`. */
  tree?: string;
  /** The default is the task's target. */
  into?: string;
  message?: string;
  /** Of a pull request. */ title?: string;
  /** Its summary, in place of the agent's. */
  body?: string;
  /** One commit in place of the task's own. */
  squash?: boolean;
  /** False skips the hooks. */
  verify?: boolean;
}

export interface PullRequestOptions extends DeliveryOptions {
  /** For the task's branch, before its first push. */
  branch?: string;
  /** The one to open it in, such as `owner/name`. The default for a fork is the project that it was forked from. */
  project?: string;
  /** Not as a draft. */
  ready?: boolean;
  /** Return CI failures and review comments to the agent, and push its fixes, until it is merged or closed. */
  follow?: boolean;
  /** For how many rounds. */
  fix?: number;
  /** Merge it on the forge, as it was pushed. */
  merge?: boolean;
}

export interface EventOptions extends Abortable {
  /** Wait for more until the task has no live or queued run. */
  follow?: boolean;
  /** Begin with the run that is live or queued, or else the last, and not with the task's first. */
  latest?: boolean;
  /** Kinds to leave out. They are not read at all, which matters for `tool.diff`. */
  omit?: EventKind[];
}

export interface JournalOptions extends EventOptions {
  /** The default is every task. Then `follow` goes on until `signal` aborts. */
  task?: string;
  /** The cursor of the last event that was read. The default is to begin with the first. */
  after?: number;
}

/** Reads `runtime` or `runtime:model`. `usual` is the model for the first. */
export function agentOf(entry: string, usual?: string): Pick<RunOptions, "runtime" | "model"> {
  const [runtime, ...model] = entry.split(":");
  return { runtime, model: model.join(":") || usual };
}

export type DesignOptions = Pick<PromptOptions, "prompt"> &
  Pick<RunOptions, "runtime" | "model" | "effort" | "attachments" | "approvals" | "sandbox" | "signal">;

export interface BatchOptions extends Abortable, Pick<RunOptions, "cwd" | "base" | "remote" | "sandbox"> {
  /** What a batch's file holds: YAML or JSON. */
  text: string;
  /** Its name, for messages. */
  file?: string;
  /** A batch to add the tasks to. */
  add?: string;
}
