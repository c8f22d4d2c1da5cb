import { abridge } from "../../model/abridge.ts";
import { standingOf } from "../../model/evidence.ts";
import type { Suggestion } from "../../model/next.ts";
import { nextSteps } from "../../model/next.ts";
import { step } from "../../model/step.ts";
import type { Change, Check, Run, RunState, Task, Usage } from "../../model/task.ts";
import {
  count,
  describeConfinement,
  describeCost,
  describeCourse,
  describeSilence,
  describeTokens,
  formatDuration,
  safe,
  safeLine,
} from "../../model/wording.ts";
import { shortName } from "../../runtimes/registry.ts";
import { clip, columns, indent, paint, titled, withHint } from "../text.ts";
import { commandFor, wordHint } from "../words.ts";
import {
  renderAcceptance,
  renderComments,
  renderConcerns,
  renderDelivery,
  renderProof,
  renderReview,
} from "./evidence.ts";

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
  const { run, failure } = task;
  const halt = task.course?.halt;
  const facts = dot([
    shortName(task.runtime),
    run?.host && `on ${run.host}`,
    run && run.error?.code !== "sandbox-failed" && (run.host || !task.remote) && describeConfinement(run),
    run && elapsed(run),
    run && renderUsage(run),
  ]);
  const rows = {
    run:
      run && (run.state !== "completed" || run.error)
        ? `${renderState(task)}${run.error ? `: ${safe(run.error.message)}` : ""}`
        : "",
    hint: safe(run?.error ? wordHint(run.error) : ""),
    waits: safeLine(task.waiting ?? ""),
    agent: renderSilence(task),
    stderr: safe(task.silence?.stderr ?? ""),
    changes: renderChanges(task),
    setup:
      task.setupChanges.length > 0
        ? `changed ${clip(task.setupChanges.map(({ path }) => safeLine(path)).join(", "), 60)} (not delivered)`
        : "",
    checks:
      task.checks.length > 0
        ? dot([
            ...task.checks.map(renderCheck),
            task.remote && paint("dim", `on ${task.checks[0]?.host ?? "this machine"}`),
          ])
        : run?.state === "completed"
          ? paint("dim", "none, so nothing was verified")
          : "",
    concerns: renderConcerns(task),
    proof: renderProof(task),
    review: renderReview(task),
    accepted: renderAcceptance(task),
    delivery: renderDelivery(task),
    failed: failure && failure.message !== halt?.message ? `${failure.purpose}: ${withHint(failure)}` : "",
    belay: task.course ? safeLine(describeCourse(task.course)) : "",
    halted: halt && halt.message !== run?.error?.message ? paint("yellow", withHint(halt)) : "",
    unsent:
      run?.state === "queued" && task.unsent.length === 1
        ? ""
        : task.unsent.map((prompt) => clip(safeLine(prompt), 68)).join("\n"),
    ...more,
    next: dot(nextSteps(task).map((each) => paint("cyan", suggest(each, task.id)))),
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
      .map(({ id, purpose, plan, state }) => `${id} ${plan ? "plan" : purpose} ${state}`)
      .join("\n"),
    total: renderUsage(task.usage),
    branch: task.branch ?? "",
    worktree: safeLine(task.worktree ?? ""),
    blocked: (task.run?.blocked ?? []).map(({ what, hint }) => `${safeLine(what)}: ${safeLine(hint)}`).join("\n"),
    parent: task.parent ?? "",
    issue: safeLine(task.issue?.url ?? ""),
    comments: renderComments(task),
    claims: renderClaims(task),
    resume: task.resume
      ? `${paint("cyan", safeLine(task.resume))}\n${paint("dim", "goes on in the agent's own program, outside the sandbox")}`
      : "",
    warning: task.warnings.map(safe).join("\n"),
    settings: task.keepsEarlierSettings
      ? `to take them as they are now: ${paint("cyan", commandFor(step("check", task.id, { updateSettings: true })))}`
      : "",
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
    renderSilence(task) || renderState(task),
    renderChanges(task),
    renderCheckCount(task.checks),
    task.review ? (task.review.stale ? paint("yellow", "stale") : standingOf(task.review)) : "",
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
  return titled(header, rows);
}

function renderClaims({ claims }: Task): string {
  if (!claims) return "";
  const lines = [`title: ${safeLine(claims.title)}`, `commit: ${safeLine(claims.message)}`];
  return [paint("dim", "the agent's own words, which a delivery uses unless you give others"), ...lines].join("\n");
}

function renderState({ run, phase }: Task): string {
  if (run?.state === "completed" && ["delivered", "done", "archived"].includes(phase)) return paint("green", phase);
  const style = run && STATE_STYLES[run.state];
  return style ? paint(style, run.state) : (run?.state ?? phase);
}

function renderSilence({ silence }: Task): string {
  return silence ? paint("yellow", describeSilence(silence).toLowerCase()) : "";
}

function renderChanges({ tree, worktree, changes, lines }: Task): string {
  if (tree === null) return worktree ? paint("yellow", "unknown") : "";
  if (changes.length === 0) return "no changes";
  return `${count(changes.length, "file")}  ${paint("green", `+${lines.added}`)} ${paint("red", `−${lines.removed}`)}`;
}

function renderCheck({ name, status, stale, failedOnBase }: Check): string {
  const word =
    status === "running"
      ? status
      : stale
        ? paint("yellow", `stale (had ${status})`)
        : paint(status === "passed" ? "green" : "red", failedOnBase ? "failed, as on the base" : status);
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

function renderUsage(usage: Usage): string {
  return dot([describeTokens(usage), describeCost(usage)]);
}

function suggest(suggestion: Suggestion, id: string): string {
  if (suggestion === "follow") return `${commandFor(step("pr", id))} --watch`;
  if (suggestion === "send-failed-checks") return commandFor(step("send", id, { failedChecks: true }));
  if (suggestion === "send-unsent") return commandFor(step("send", id, { unsent: true }));
  if (suggestion === "send-findings") return commandFor(step("send", id, { findings: "all" }));
  return commandFor(suggestion === "decide" ? step("inbox") : step(suggestion, suggestion === "gc" ? undefined : id));
}
