import type { Budget } from "./manifest.ts";
// What the board's pages are given, besides the public types.

import type { Problem } from "./error.ts";
import type { PlanEntry } from "./event.ts";
import type { Attachment, RuntimeManifest, TaskSettings } from "./manifest.ts";
import type { FileDiff } from "./request.ts";
import type { ApprovalPreset, CheckCommand, SandboxMode, Task } from "./task.ts";
import type { TaskKind } from "./task-kinds.ts";

/** A task as the store alone knows it. It has no evidence, because that is judged against the worktree. */
export interface Card
  extends Pick<
    Task,
    | "id"
    | "title"
    | "runtime"
    | "repository"
    | "phase"
    | "busy"
    | "race"
    | "after"
    | "run"
    | "usage"
    | "remote"
    | "silence"
    | "batch"
    | "waiting"
  > {
  /** Only a `task` is on the board. The others hold the runs of designs, discussions and previews. */
  kind: TaskKind;
  /** The discussion that it speaks in, or the task or design that it serves. */
  owner: string | null;
  model: string | null;
  /** What its live run is doing. A tool's title is the agent's own word. */
  activity: string | null;
  /** What follows its last run is put off, because its batch is stopped. */
  isPaused: boolean;
  /** By its settings. Only then may a paired device drive it. */
  isConfined: boolean;
  /** The ids of its pending requests. */
  requests: string[];
  /** What went wrong in its last run, until the task moves on or the person dismisses it. */
  trouble: (Problem & { runId: string; kind: "failed" | "recovery-required" | "checks-failed" | "halted" }) | null;
  /** Its last turn completed and it has no changes, as after a question. */
  isAnswered: boolean;
  /** Its last run, if that has ended and the person has not seen the task since. */
  unread: string | null;
  /** Higher for a newer task. */
  position: number;
}

export interface CardChange {
  id: string;
  /** Null once the task is removed. */
  card: Card | null;
}

/** What the pages' one stream carries. `grown` has the tasks whose journals have new events. */
export type BoardChange = CardChange | { grown: string[] };

export interface TaskDetail extends Task {
  /** The agent's own, from its latest turn. */
  plan: PlanEntry[];
  /** What its agent could do in its latest turn. */
  operations: RuntimeManifest["operations"] | null;
  approvals: ApprovalPreset;
  model: string | null;
  effort: string | null;
  commands: CheckCommand[];
  /** The commands among them that the task was given. */
  ownChecks: string[];
  isSandboxed: boolean;
  limits: Budget & Pick<TaskSettings, "fix">;
  /** The name that its branch has, or will have. */
  branchName: string | null;
  /** What is `unsent`, in the same order. */
  messages: UnsentMessage[];
  /** The comments of its pull request that its agent has been sent. */
  sentComments: string[];
  /** The last run whose diff the person has had on screen. */
  diffedRun: string | null;
}

export interface UnsentMessage {
  /** Of its run. */
  id: string;
  prompt: string;
  attachments: Attachment[];
  plan: boolean;
  /** It starts by itself. Otherwise it is held back until a person sends it. */
  isQueued: boolean;
}

/** What a delivery would bring, and the words that it would have. */
export interface Outlook extends Pick<Task, "changes" | "lines"> {
  /** The subjects of the task's own, which it would keep. */
  commits: string[];
  /** Whether those leave anything for a commit of Belay's, which gets the message. */
  makesCommit: boolean;
  message: string;
  /** The message is the agent's. */
  isClaimed: boolean;
  title: string;
}

export interface Completion {
  /** What takes the place of the word that is being typed. */
  text: string;
  description: string;
}

export interface Setup {
  /** The one that the board was started in, then those of recent tasks. */
  repositories: string[];
  runtimes: { id: string; name: string; installed: boolean }[];
  /** Remote runs are set up. */
  cluster: boolean;
  defaults: { runtime: string | null; approvals: ApprovalPreset | null; sandbox: SandboxMode };
}

export interface RepositoryReport {
  path: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Most recently changed first. */
  branches: string[];
  checks: string[];
}

export interface ToolResults {
  output: string;
  diffs: FileDiff[];
}
