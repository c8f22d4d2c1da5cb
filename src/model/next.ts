import { isCleared } from "./evidence.ts";
import { isRewoundToCompleted, type Task } from "./task.ts";

/** Something that a person can do with a task. */
export type Suggestion =
  | "start"
  | "decide"
  | "wait"
  | "stop"
  | "retry"
  | "controls"
  | "send"
  | "send-failed-checks"
  | "send-findings"
  | "send-unsent"
  | "diff"
  | "logs"
  | "check"
  | "review"
  | "merge"
  | "pr"
  | "follow"
  | "receipt"
  | "gc"
  | "rm";

/** What makes sense now, in the order in which a person would do it. */
export function nextSteps(task: Task): Suggestion[] {
  const { run, busy, phase, changes, checks, unsent, review, delivery } = task;
  if (phase === "archived") return ["receipt", "rm"];
  if (run?.state === "awaiting-input") return ["decide", "stop"];
  if (busy) return ["wait", "stop"];
  if (!run) return unsent.length > 0 ? ["start"] : ["send"];
  const diff: Suggestion[] = changes.length > 0 ? ["diff"] : [];
  if (delivery?.state === "merged" && !delivery.stale) return ["receipt", "gc"];
  if (delivery?.state === "pushed" && !delivery.stale) return delivery.pullRequest ? ["follow"] : [];
  if (run.error?.code === "choice-unavailable") return ["controls", "retry"];
  if (run.error?.code === "setup-failed") return ["retry"];
  if (run.state !== "completed" && !isRewoundToCompleted(task)) return [...diff, "retry", "send"];
  if (unsent.length > 0) return [...diff, "send-unsent", "send"];
  if (checks.some(({ stale }) => stale)) return ["check", ...diff];
  if (checks.some(({ status }) => status === "failed")) return [...diff, "logs", "send-failed-checks"];
  if (changes.length === 0) return ["send"];
  // A design has no branch to deliver.
  if (task.branch === null) return diff;
  const deliver = delivery?.remote || task.issue ? "pr" : "merge";
  if (!review) return [...diff, "review", deliver];
  if (review.stale) return [...diff, "review"];
  if (isCleared(review)) return [...diff, deliver];
  return [...diff, review.findings.length > 0 ? "send-findings" : "review"];
}
