import { type Batch, type BatchTask, describeProgress } from "../../model/batch.ts";
import { count, describeCost, describeTokens, formatDuration, safeLine } from "../../model/wording.ts";
import { clip, paint, table } from "../text.ts";
import { commandFor } from "../words.ts";

const COLOURS = {
  delivered: "green",
  ready: "green",
  done: "green",
  "needs-you": "yellow",
  stopped: "yellow",
} as const;

export function renderBatch(batch: Batch): string {
  const { id, title, state, reason, tasks, usage, startedAt, endedAt } = batch;
  const took = formatDuration((endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt));
  const facts = [renderState(state), describeProgress(batch), took, describeTokens(usage), describeCost(usage)];
  const rows = tasks.map((task) => [`  ${task.id}`, task.taskId ?? "", renderState(task.state), describeTask(task)]);
  const needs = tasks.flatMap((task) =>
    task.state === "needs-you"
      ? `  ${paint("bold", task.id)}: ${safeLine(task.reason ?? "")}${task.next ? `\n    ${paint("cyan", safeLine(commandFor(task.next)))}` : ""}`
      : [],
  );
  return [
    `${paint("bold", id)}  ${paint("bold", safeLine(title))}    ${facts.filter(Boolean).join(paint("dim", " · "))}`,
    table(rows),
    needs.length > 0 && `\nWhat needs you:\n${needs.join("\n")}`,
    reason && `\n${reason} To go on: ${paint("cyan", `belay batches ${id} --resume`)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function renderBatchList(batches: Batch[]): string {
  if (batches.length === 0)
    return "No batches yet. `belay split GOAL --out FILE` drafts one, and `belay batch FILE` runs it.";
  return table(
    batches.map((batch) => [
      batch.id,
      clip(safeLine(batch.title), 48),
      renderState(batch.state),
      describeProgress(batch),
    ]),
  );
}

export function renderProgress(task: BatchTask): string {
  const detail = task.state === "working" ? "" : (task.reason ?? describeTask(task));
  return `${task.id} ${renderState(task.state)}${detail && `: ${safeLine(detail)}`}`;
}

function renderState(state: Batch["state"] | BatchTask["state"]): string {
  const word = state.replace("-", " ");
  return state in COLOURS ? paint(COLOURS[state as keyof typeof COLOURS], word) : word;
}

function describeTask({
  state,
  reason,
  title,
  commit,
  pullRequest,
  checks,
  review,
  rounds,
  usage,
  durationMs,
}: BatchTask): string {
  if (state === "waiting") return safeLine(reason ?? "");
  if (state !== "ready" && state !== "delivered") return clip(safeLine(title ?? ""), 60);
  const passed = checks.filter(({ status }) => status === "passed").length;
  const facts = [
    commit?.slice(0, 12) ?? pullRequest,
    passed > 0 ? `${count(passed, "check")} passed` : title && "no checks",
    review && `review ${review}`,
    rounds > 0 && count(rounds, "round"),
    durationMs > 0 && formatDuration(durationMs),
    describeCost(usage),
  ];
  return safeLine(facts.filter(Boolean).join(" · "));
}
