import type { Budget } from "./manifest.ts";
import type { Step } from "./step.ts";
import type { Check, Usage } from "./task.ts";
import { safeLine } from "./wording.ts";

export interface BatchTask {
  /** As the batch's file names it. */
  id: string;
  /** Null once a task that has landed is removed. Removing any other task takes it out of the batch. */
  taskId: string | null;
  /** A task that is `ready` has passed, and was not to be delivered. */
  state: "waiting" | "working" | "ready" | "delivered" | "needs-you";
  /** What it waits for, or what it needs of a person. */
  reason: string | null;
  /** What a person can do about that. */
  next: Step | null;
  title: string | null;
  runtime: string | null;
  /** The ids of those that it comes after. */
  after: string[];
  /** The commit with which it landed. */
  commit: string | null;
  pullRequest: string | null;
  checks: Pick<Check, "name" | "status">[];
  review: string | null;
  /** The turns that Belay started by itself. */
  rounds: number;
  usage: Usage;
  /** Of all its runs. */
  durationMs: number;
}

export interface Batch {
  id: string;
  title: string;
  state: "running" | "done" | "needs-you" | "stopped";
  /** Why it is stopped. */
  reason: string | null;
  repository: string;
  target: string | null;
  tasks: BatchTask[];
  /** For all its runs together. */
  budget: Budget;
  usage: Usage;
  startedAt: string;
  endedAt: string | null;
}

/** The part of a batch's file that an agent drafts. */
export interface BatchDraft {
  title: string;
  tasks: { id: string; prompt: string; after?: string[] }[];
}

/** One place in a repository's merge queue. */
export interface QueuedMerge {
  taskId: string;
  title: string;
  repository: string;
  branch: string;
  state: "preparing" | "waiting" | "checking";
}

/** How many tasks are in each state, in words. */
export function describeProgress({ tasks }: Pick<Batch, "tasks">): string {
  const words = {
    delivered: "delivered",
    ready: "ready",
    "needs-you": "for you",
    working: "working",
    waiting: "waiting",
  };
  return Object.entries(words)
    .map(([state, word]) => [tasks.filter((task) => task.state === state).length, word])
    .flatMap(([number, word]) => (number ? `${number} ${word}` : []))
    .join(", ");
}

export function describeQueue(merges: QueuedMerge[]): string {
  const lines = merges.map(({ taskId, title, branch, state }, at) =>
    safeLine(`${at + 1}. ${taskId}  ${title}  (${state}, into ${branch})`),
  );
  return lines.join("\n") || "No merge is waiting.";
}
