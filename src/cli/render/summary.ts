import { abridge } from "../../model/abridge.ts";
import {
  type Change,
  type Check,
  isRewoundToCompleted,
  type Run,
  type RunState,
  type Task,
  type Usage,
} from "../../model/task.ts";
import { formatDuration } from "../../process/time.ts";
import { shortName } from "../../runtimes/registry.ts";
import { clip, columns, count, indent, paint, safe, safeLine, table } from "../text.ts";
import { renderAcceptance, renderConcerns, renderDelivery, renderProof, renderReview } from "./evidence.ts";

const LISTED_FILES = 40;
const LISTED_RUNS = 20;
const LETTERS: Record<Change["status"], string> = { added: "A", modified: "M", deleted: "D", renamed: "R" };
const STATE_STYLES: Partial<Record<RunState, "green" | "red" | "yellow">> = {
  completed: "green",
  failed: "red",
  "recovery-required": "red",
  interrupted: "yellow",
  "awaiting-input": "yellow",
};

const dot = (parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(paint("dim", " · "));

/** What Belay verified, and the next step. */
export function renderSummary(task: Task, more: Record<string, string> = {}): string {
  const { run } = task;
  const facts = dot([
    shortName(task.runtime),
    run && run.error?.code !== "sandbox-failed" && renderConfinement(run),
    run && elapsed(run),
    run && renderUsage(run),
  ]);
  const other = task.runs?.at(-1);
  const failure = other?.purpose === "edit" ? undefined : other?.error;
  const rows = {
    run:
      run && (run.state !== "completed" || run.error)
        ? `${renderState(task)}${run.error ? `: ${safe(run.error.message)}` : ""}`
        : "",
    hint: safe(run?.error?.hint ?? ""),
    waits: run?.state === "queued" ? describeWait(task) : "",
    changes: renderChanges(task),
    setup:
      task.setupChanges.length > 0
        ? `changed ${clip(task.setupChanges.map(({ path }) => safeLine(path)).join(", "), 60)}`
        : "",
    checks:
      task.checks.length > 0
        ? dot(task.checks.map(renderCheck))
        : run?.state === "completed"
          ? paint("dim", "none, so nothing was verified")
          : "",
    concerns: renderConcerns(task),
    proof: renderProof(task),
    review: renderReview(task),
    accepted: renderAcceptance(task),
    delivery: renderDelivery(task),
    failed: failure
      ? `${other?.purpose}: ${safe(failure.message)}${failure.hint && `\n${paint("dim", "hint:")} ${safe(failure.hint)}`}`
      : "",
    unsent:
      run?.state === "queued" && task.unsent.length === 1
        ? ""
        : task.unsent.map((prompt) => clip(safeLine(prompt), 68)).join("\n"),
    ...more,
    next: dot(nextSteps(task).map((step) => paint("cyan", `belay ${step}`))),
  };
  const lines = Object.entries(rows)
    .filter(([, value]) => value !== "")
    .map(([label, value]) => `  ${paint("dim", label.padEnd(8))} ${indent(value, " ".repeat(11)).trimStart()}`);
  return [`${paint("bold", task.id)}  ${paint("bold", safeLine(task.title))}    ${facts}`, ...lines].join("\n");
}

/** The summary, with the files, the worktree and what the agent said. */
export function renderDetails(task: Task): string {
  const files = task.changes.map(({ status, path }) => `${LETTERS[status]} ${safeLine(path)}`);
  const summary = renderSummary(task, {
    files: abridge(files, LISTED_FILES).join("\n"),
    runs: (task.runs ?? [])
      .slice(-LISTED_RUNS)
      .map(({ id, purpose, state }) => `${id} ${purpose} ${state}`)
      .join("\n"),
    total: renderUsage(task.usage),
    branch: task.branch ?? "",
    worktree: safeLine(task.worktree ?? ""),
    blocked: (task.run?.blocked ?? []).map(({ what, hint }) => `${safeLine(what)}: ${safeLine(hint)}`).join("\n"),
    warning: task.warnings.map(safe).join("\n"),
  });
  const reply = task.run?.reply?.trim();
  return reply ? `${summary}\n\n${paint("dim", "The agent said:")}\n${indent(safe(reply))}` : summary;
}

export function renderTaskList(tasks: Task[]): string {
  if (tasks.length === 0) return 'No tasks yet. Start one with `belay run "what to do"`, or try `belay demo`.';
  const several = new Set(tasks.map(({ repository }) => repository)).size > 1;
  const rows = tasks.map((task) => [
    task.id,
    clip(safeLine(task.title), Math.max(24, columns() - 76)),
    ...(several ? [safeLine(task.repository.split("/").at(-1) ?? "")] : []),
    shortName(task.runtime),
    renderState(task),
    renderChanges(task),
    renderCheckCount(task.checks),
    task.review ? (task.review.stale ? paint("yellow", "stale") : task.review.verdict) : "",
  ]);
  const header = [
    "task",
    "title",
    ...(several ? ["repository"] : []),
    "runtime",
    "state",
    "changes",
    "checks",
    ...(tasks.some(({ review }) => review) ? ["review"] : []),
  ];
  return table([header.map((name) => paint("dim", name)), ...rows]);
}

export function renderConfinement({ confined, network }: Pick<Run, "confined" | "network">): string {
  return confined ? "confined" : network === "host" ? "unconfined (host network)" : "unconfined";
}

export function describeWait({ after }: Task): string {
  return after.length > 0
    ? `It starts once ${after.join(" and ")} is merged.`
    : "It starts when fewer agents are running.";
}

function renderState({ run, phase }: Task): string {
  if (run?.state === "completed" && ["delivered", "done", "archived"].includes(phase)) return paint("green", phase);
  const style = run && STATE_STYLES[run.state];
  return style ? paint(style, run.state) : (run?.state ?? phase);
}

function renderChanges({ tree, worktree, changes, lines }: Task): string {
  if (tree === null) return worktree ? paint("yellow", "unknown") : "";
  if (changes.length === 0) return "no changes";
  return `${count(changes.length, "file")}  ${paint("green", `+${lines.added}`)} ${paint("red", `−${lines.removed}`)}`;
}

function renderCheck({ name, status, stale }: Check): string {
  const word =
    status === "running"
      ? status
      : stale
        ? paint("yellow", `stale (had ${status})`)
        : paint(status === "passed" ? "green" : "red", status);
  return `${clip(safeLine(name), 40)} ${word}`;
}

function renderCheckCount(checks: Check[]): string {
  const failed = checks.filter(({ status }) => status === "failed").length;
  if (checks.length === 0) return "";
  if (checks.some(({ status }) => status === "running")) return "running";
  if (checks.some(({ stale }) => stale)) return paint("yellow", "stale");
  return failed > 0 ? paint("red", `${failed} failed`) : paint("green", `${checks.length} passed`);
}

function elapsed({ startedAt, endedAt }: Run): string | null {
  return startedAt && formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
}

function renderUsage({ tokens, cost }: Usage): string {
  const total = tokens && tokens.input + tokens.output;
  return dot([
    total !== null && `${total < 10_000 ? total : `${Math.round(total / 1000)}k`} tokens`,
    cost &&
      (cost.currency === "USD" ? `$${cost.amount.toFixed(2)}` : `${cost.amount.toFixed(2)} ${safeLine(cost.currency)}`),
  ]);
}

function nextSteps(task: Task): string[] {
  const { id, run, busy, phase, changes, checks, unsent, review, delivery } = task;
  const send = `send ${id} "…"`;
  if (phase === "archived") return [`receipt ${id}`, `rm ${id}`];
  if (run?.state === "awaiting-input") return ["inbox", `stop ${id}`];
  if (busy) return [`wait ${id}`, `stop ${id}`];
  if (!run) return unsent.length > 0 ? [`retry ${id}`] : [send];
  const diff = changes.length > 0 ? [`diff ${id}`] : [];
  if (delivery?.state === "merged" && !delivery.stale) return [`receipt ${id}`, "gc"];
  if (delivery?.state === "pushed" && !delivery.stale) return delivery.pullRequest ? [`pr ${id} --watch`] : [];
  if (run.error?.code === "choice-unavailable") return [`controls ${id}`, `retry ${id}`];
  if (run.error?.code === "setup-failed") return [`retry ${id}`];
  if ((run.state !== "completed" && !isRewoundToCompleted(task)) || unsent.length > 0)
    return [...diff, `retry ${id}`, send];
  if (checks.some(({ stale }) => stale)) return [`check ${id}`, ...diff];
  if (checks.some(({ status }) => status === "failed")) return [...diff, `logs ${id}`, `send ${id} --failed-checks`];
  if (changes.length === 0) return [send];
  const deliver = `${delivery?.remote ? "pr" : "merge"} ${id}`;
  if (!review) return [...diff, `review ${id}`, deliver];
  if (review.stale) return [...diff, `review ${id}`];
  if (review.verdict === "passed") return [...diff, deliver];
  return [...diff, review.findings.length > 0 ? `send ${id} --findings` : `review ${id}`];
}
