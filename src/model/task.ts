import type { Problem } from "./error.ts";
import type { Blocked, NetworkMode } from "./sandbox.ts";

export const APPROVAL_PRESETS = ["ask", "edits", "all", "deny"] as const;
export type ApprovalPreset = (typeof APPROVAL_PRESETS)[number];

export const SANDBOX_MODES = ["auto", "required", "off"] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

export type Phase = "backlog" | "in-progress" | "review" | "delivered" | "done" | "archived";

export type EndState = "completed" | "failed" | "interrupted" | "recovery-required";
export type RunState = "queued" | "starting" | "running" | "awaiting-input" | "stopping" | EndState;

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
  cost: Cost | null;
}

export interface Run extends Usage {
  id: string;
  state: RunState;
  stopReason: string | null;
  error: Problem | null;
  confined: boolean;
  /** Of its sandbox, or null if it has none. */
  network: NetworkMode | null;
  supervisorPid: number | null;
  startedAt: string | null;
  endedAt: string | null;
  /** The agent's answer, without its thoughts. Left out of lists. */
  reply?: string;
  /** What its sandboxes stopped. Left out of lists. */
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

export interface Check {
  name: string;
  status: "running" | "passed" | "failed";
  /** The worktree is no longer the tree that this check saw. */
  stale: boolean;
}

export interface Task {
  id: string;
  title: string;
  runtime: string;
  repository: string;
  branch: string | null;
  worktree: string | null;
  phase: Phase;
  /** The latest editing run. */
  run: Run | null;
  /** Of all its runs. */
  usage: Usage;
  /** Follow-ups that the agent has not had: waiting their turn, or held back because the run before did not complete. */
  unsent: string[];
  /** The Git tree of the worktree as it is now, untracked files included. Null if the worktree cannot be read. */
  tree: string | null;
  changes: Change[];
  /** What setup changed and the agent left alone. */
  setupChanges: Change[];
  lines: { added: number; removed: number };
  checks: Check[];
  review: null;
  /** What a person should know about this task, such as uncommitted work that it cannot see. */
  warnings: string[];
}
