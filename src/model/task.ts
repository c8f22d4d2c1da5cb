import type { Course } from "./course.ts";
import type { Problem } from "./error.ts";
import type { Acceptance, CheckResult, Concern, Dated, Delivery, Proof, Review } from "./evidence.ts";
import type { IssueLink } from "./pull-request.ts";
import type { Blocked, NetworkMode } from "./sandbox.ts";

export const APPROVAL_PRESETS = ["auto", "ask", "edits", "all", "deny"] as const;
export type ApprovalPreset = (typeof APPROVAL_PRESETS)[number];

/** Whether the preset allows commands, and not only edits. */
export function allowsUnasked(preset: ApprovalPreset): boolean {
  return preset === "auto" || preset === "all";
}

export const SANDBOX_MODES = ["auto", "required", "off"] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

export type Phase = "backlog" | "in-progress" | "review" | "delivered" | "done" | "archived";

/** What a run is for. */
export type Purpose =
  | "edit"
  | "check"
  | "review"
  | "refine"
  | "discuss"
  | "preview"
  | "recipe"
  | "canvas"
  | "merge"
  | "pr"
  | "accept"
  | "save"
  | "rewind"
  | "update"
  | "follow"
  | "change"
  | "shell";

export type EndState = "completed" | "failed" | "interrupted" | "recovery-required";
export type RunState = "queued" | "starting" | "running" | "awaiting-input" | "stopping" | EndState;

export function isEnded(state: RunState): state is EndState {
  return ["completed", "failed", "interrupted", "recovery-required"].includes(state);
}

/** Those that ACP defines, into which the other protocols' are translated. Each says enough by itself. */
export const STOP_REASONS = ["end_turn", "cancelled", "max_tokens", "max_turn_requests", "refusal"];

/** How a run ended. `stopReason` is the agent's own word for it. */
export interface Outcome {
  state: EndState;
  stopReason: string | null;
  error: Problem | null;
}

interface Cost {
  amount: number;
  currency: string;
}

/** As the agent reported it. Null where it reports nothing. */
export interface Usage {
  /** Input counts cached tokens, and output counts reasoning. */
  tokens: { input: number; output: number } | null;
  /** In the agent's own currency. Belay computes no prices. */
  cost: Cost | null;
}

/** A turn in which the agent has reported nothing for 30 seconds or more. */
export interface Silence {
  /** When it last reported anything. */
  since: string;
  /** The last lines that it wrote to its standard error in this turn. It may be empty. */
  stderr: string;
}

/** One turn of the agent, with the checks that follow it. */
export interface Run extends Usage {
  id: string;
  /** It stays `running` until its checks have ended. */
  state: RunState;
  /** The agent's own word for why its turn ended. */
  stopReason: string | null;
  /** Why it did not complete, or which limit it passed. */
  error: Problem | null;
  /** It ran in a sandbox. */
  confined: boolean;
  /** What its sandbox lets it reach. Null without a sandbox. */
  network: NetworkMode | null;
  /** The worker that took it. Null for a run on this machine. */
  host: string | null;
  /** The process on this machine that supervises it. */
  supervisorPid: number | null;
  startedAt: string | null;
  endedAt: string | null;
  /** The agent's answer, without its thoughts. Left out of lists. */
  reply?: string;
  /** What its sandboxes stopped, and the variables that a failed command did not get. Left out of lists. */
  blocked?: Blocked[];
}

export interface Change {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
}

export interface CheckCommand {
  name: string;
  command: string;
}

export interface Check extends Pick<CheckResult, "name" | "status" | "failedOnBase"> {
  /** The worker that ran it. */
  host?: string;
  /** The files or the command have changed since it ran. */
  stale: boolean;
}

/** A run of any purpose, in brief. */
export interface RunSummary {
  id: string;
  purpose: Purpose;
  state: RunState;
  error: Problem | null;
  /** What the worktree held when it ended. */
  tree: string | null;
  /** It proposed a plan, and changed nothing. */
  plan?: true;
}

/** What an agent says of its own work, in words for a colleague. Nobody has verified them. */
export interface Claims {
  title: string;
  /** For the commit. */
  message: string;
  summary: string | null;
}

/** A piece of work, with a worktree, a branch and a conversation of its own. */
export interface Task {
  id: string;
  title: string;
  /** The agent's own words about its work, until that is merged. */
  claims: Claims | null;
  /** The agent's full id, which may be longer than the name that you type for it. */
  runtime: string;
  /** The path of the main checkout. */
  repository: string;
  /** The name of its own branch. */
  branch: string | null;
  /** The folder that has its files, while there is one. */
  worktree: string | null;
  /** The commit that its changes are measured against. */
  baseCommit: string;
  /** The branch that it is meant for, if it was started from one. */
  target: string | null;
  /** Shared by the tasks of one race. */
  race: string | null;
  /** The tasks that must be merged before it starts. */
  after: string[];
  /**
   * `review` means completed with changes, `delivered` pushed, `done` merged or accepted, and `archived`
   * reclaimed by `gc`.
   */
  phase: Phase;
  /** What its live or queued run is for. Null while it is idle. */
  busy: Purpose | null;
  /** Its agents run on workers. */
  remote: boolean;
  /** What its next run waits for, in words. */
  waiting: string | null;
  /**
   * Set while the agent of its live run is silent, whatever that run is for. Null while a request waits for a
   * person.
   */
  silence: Silence | null;
  /** All its runs, oldest first. Left out of lists. */
  runs?: RunSummary[];
  /** The latest editing run. */
  run: Run | null;
  /** Why its latest run failed, if that was no editing run: a merge, a push or a review, for example. */
  failure: (Problem & { runId: string; purpose: Purpose }) | null;
  /** What all its runs have used. */
  usage: Usage;
  /** Follow-ups that the agent has not had: waiting their turn, or held back because the run before did not complete. */
  unsent: string[];
  /**
   * The Git tree of the worktree as it is now, untracked files included. Null without a worktree that can be
   * read. Once it is archived, the tree that was merged.
   */
  tree: string | null;
  /** The files that differ from its base. */
  changes: Change[];
  /** What setup changed and nobody has touched since. It is no part of the tree, and is not delivered. */
  setupChanges: Change[];
  /** The size of those changes. */
  lines: { added: number; removed: number };
  /** The latest result of each check. */
  checks: Check[];
  /** The latest review. Null while one runs. */
  review: Dated<Review> | null;
  /** Whether its tests fail without the rest of the change. */
  proof: Dated<Proof> | null;
  /** Reasons to doubt its passing checks. Left out of lists. */
  concerns?: Concern[];
  /** Set once its files have been accepted. */
  acceptance: Dated<Acceptance> | null;
  /** Its merge or its push. */
  delivery: Dated<Delivery> | null;
  /** The issue that it was started from. */
  issue: IssueLink | null;
  /** What Belay does with it unasked, and why that has stopped for a person. */
  course: Course | null;
  /** The batch that it is part of. */
  batch: string | null;
  /** The task that it was forked from, and whose files it started with. */
  parent: string | null;
  /** A shell command that goes on with the conversation in the agent's own program, outside Belay. Left out of lists. */
  resume?: string | null;
  /**
   * The checkout's settings have dropped one of its checks or changed its setup. It keeps the earlier ones until
   * a person has it take the new ones.
   */
  keepsEarlierSettings: boolean;
  /** What a person should know about this task, such as uncommitted work that it cannot see. */
  warnings: string[];
}

/** Files that cannot be merged without a decision. */
export interface Conflict {
  taskId: string;
  /** Another task's id, or null for the task's target branch. */
  with: string | null;
  paths: string[];
}

export interface RankedTask extends Task {
  /** `place` counts from 1. `reasons` are the evidence that decided it, weightiest first. */
  rank: { place: number; reasons: string[] };
}

export interface Refinement {
  title: string;
  prompt: string;
}

export interface Removal {
  id: string;
  repository: string;
  /** The ref of that repository under which the files were saved first. */
  savedRef: string | null;
  /** Has what Git could not hold, such as ignored files. Without a `savedRef`, it has everything. */
  keptFolder: string | null;
  /** Why the repository could not take the task. */
  unsaved?: string;
}

/** What `gc` did with each task that still had a worktree. */
export interface Reclaimed {
  archived: string[];
  kept: { id: string; reason: string }[];
  /** Each has the ignored files of an archived task. */
  keptFolders: string[];
  /** The size of the shared dependencies that no task used. */
  layerBytes: number;
}

/** Whether the person has set the last turn aside, by going back to the files of one that completed. */
export function isRewoundToCompleted({ runs = [], tree }: Task): boolean {
  const last = runs.findLast((run) => isEditing(run) || run.purpose === "rewind");
  const completed = runs.some((run) => isEditing(run) && run.state === "completed" && run.tree === tree);
  return last?.purpose === "rewind" && completed;
}

/** Whether it is a turn that may have changed the files. */
export function isEditing({ purpose, plan }: RunSummary): boolean {
  return purpose === "edit" && !plan;
}

/** An update can change the commits and leave the files as they were. */
export function isUpdatedSincePush({ runs = [] }: Task): boolean {
  return (
    runs.findLast(({ purpose, state }) => ["update", "pr"].includes(purpose) && state === "completed")?.purpose ===
    "update"
  );
}

export function totalUsage(parts: Usage[]): Usage {
  const add = (sum: Usage, { tokens, cost }: Usage): Usage => {
    const { input = 0, output = 0 } = sum.tokens ?? {};
    return {
      tokens: tokens ? { input: input + tokens.input, output: output + tokens.output } : sum.tokens,
      cost: cost ? { ...cost, amount: (sum.cost?.amount ?? 0) + cost.amount } : sum.cost,
    };
  };
  return parts.reduce(add, { tokens: null, cost: null });
}
