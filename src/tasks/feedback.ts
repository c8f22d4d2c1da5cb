import { stripVTControlCharacters } from "node:util";
import { currentTree } from "../evidence/tree.ts";
import { withBothEnds } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import type { Finding } from "../model/evidence.ts";
import type { FollowUpOptions } from "../model/options.ts";
import { describeBlocked } from "../model/sandbox.ts";
import { step } from "../model/step.ts";
import { withoutPlaceholders } from "../secrets/redactor.ts";
import { entriesOf, lastEntry } from "../store/events.ts";
import type { RunRecord } from "../store/runs.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { failedChecks } from "../store/tasks.ts";

/** In characters, of each log. */
const SENT = 14_000;
const FAILS_ON_BASE =
  "This check also fails on the base, without your changes. Fixing it may be part of the task. There it wrote:";
const RESOLVE =
  "Resolve each conflict so that both sides keep their purpose, and remove the markers. The upper side is yours. " +
  "A file without markers is binary or a submodule, or was deleted or moved on one side: `git status` says which. " +
  "Decide what it should be. Mark each as resolved with `git add` or `git rm`.";
const ROUND = [
  "check.started",
  "check.output",
  "check.finished",
  "checks.changed-tree",
  "base.checked",
  "setup.started",
  "setup.output",
  "evidence.failed",
  "sandbox.blocked",
] as const;

/** A message with the findings and the failed checks that it carries back. They must be about the files as they are. */
export async function withFeedback(
  store: Store,
  task: TaskRecord,
  written: string,
  { findings = [], failedChecks: withFailures = false }: FollowUpOptions,
): Promise<string> {
  if (findings.length === 0 && !withFailures) return written;
  const tree = task.worktree && (await currentTree(task.worktree, task.id));
  const carried = [
    ...(findings.length > 0 ? describeFindings(chosenFindings(task, tree, findings)) : []),
    ...(withFailures ? describeFailures(store, task, tree) : []),
  ];
  return [written.trim(), ...carried.map(withoutPlaceholders)].filter(Boolean).join("\n\n");
}

/** They must be about the files as they are. `all` leaves out those that were dismissed. */
export function chosenFindings(
  { id, evidence: { review } }: TaskRecord,
  tree: string | null,
  chosen: number[] | "all",
): Finding[] {
  const again = { next: step("review", id) };
  const open = review?.findings.filter(({ dismissed }) => !dismissed) ?? [];
  if (!review?.findings.length || (chosen === "all" && open.length === 0))
    throw new BelayError("no-findings", `Task ${id} has no findings.`, "ask for a review.", again);
  if (review.tree !== tree)
    throw new BelayError("stale-evidence", "The files have changed since the review.", "ask for another.", again);
  const numbered = (number: number): Finding => {
    const finding = review.findings[number - 1];
    if (finding) return finding;
    throw new BelayError("no-findings", `The review has no finding ${number}.`, "look at their numbers.", {
      next: step("show", id),
    });
  };
  return chosen === "all" ? open : [...new Set(chosen)].map(numbered);
}

function describeFindings(findings: Finding[]): string[] {
  return [
    "A reviewer found the following. Fix each, or say why it is wrong.",
    ...findings.map(
      ({ severity, title, explanation, path, line }) =>
        `[${severity}] ${title}${path ? ` (${path}${line ? `:${line}` : ""})` : ""}\n${explanation}`,
    ),
  ];
}

export function describeConflicts(paths: string[]): string {
  return ["The base has moved, and your work conflicts with it in these files:", paths.join("\n"), RESOLVE].join(
    "\n\n",
  );
}

/** A check that a crash cut off counts as failed, but gives the agent nothing to fix. */
export function checksFinished(store: Store, { id, evidence }: TaskRecord): boolean {
  const kinds = ["checks.started", "check.finished", "checks.changed-tree", "evidence.failed"] as const;
  const run = lastChecked(store, id);
  const entries = run ? entriesOf(store, run.id, kinds) : [];
  const last = entries.at(-1);
  const sinceStart = entries.length - 1 - entries.findLastIndex(({ kind }) => kind === "checks.started");
  if (last?.kind === "check.finished") return sinceStart === evidence.checks.length;
  return last?.kind === "checks.changed-tree" ? !last.payload.rerun : last?.kind === "evidence.failed";
}

function lastChecked(store: Store, taskId: string): RunRecord | undefined {
  return runsOf(store, taskId).findLast(({ id }) => lastEntry(store, id, ["checks.started"]));
}

function describeFailures(store: Store, task: TaskRecord, tree: string | null): string[] {
  const { id, evidence, settings } = task;
  const failed = evidence.checks.filter(({ name, tree }) => failedChecks(task, tree).includes(name));
  const again = { next: step("check", id) };
  if (failed.length === 0)
    throw new BelayError("no-failed-checks", `No check of task ${id} has failed.`, "run the checks.", again);
  if (failed.some((check) => check.tree !== tree))
    throw new BelayError("stale-evidence", "The files have changed since the checks ran.", "run them again.", again);
  const { outputs, onBase, changed, remarks } = lastRound(store, id);
  return [
    "Belay ran the checks, and these failed. Fix the cause, and do not weaken a test or a check.",
    ...failed.map(({ name }) => {
      const command = settings.checks.find((check) => check.name === name)?.command;
      const plain = (text = ""): string => withBothEnds(stripVTControlCharacters(text).trim(), SENT);
      const own = `$ ${command}\n${plain(outputs.get(name))}`;
      return onBase.has(name) ? `${own}\n\n${FAILS_ON_BASE}\n${plain(onBase.get(name))}` : own;
    }),
    ...(changed.length > 0 ? [`Running the checks keeps changing ${changed.join(", ")}, which fails them.`] : []),
    ...remarks,
  ];
}

/** What each check wrote, the last time that the checks ran. */
export function lastRound(
  store: Store,
  taskId: string,
): { outputs: Map<string, string>; onBase: Map<string, string>; changed: string[]; remarks: string[] } {
  const run = lastChecked(store, taskId);
  const outputs = new Map<string, string>();
  const onBase = new Map<string, string>();
  let changed: string[] = [];
  let setup = "";
  const remarks: string[] = [];
  const add = (name: string, text: string): unknown => outputs.set(name, (outputs.get(name) ?? "") + text);
  for (const { kind, payload } of run ? entriesOf(store, run.id, ROUND) : []) {
    if (kind === "check.started") outputs.delete(payload.name);
    if (kind === "check.output") add(payload.name, payload.text);
    if (kind === "check.finished" && payload.failure) add(payload.name, `\n(It ${payload.failure}.)`);
    if (kind === "checks.changed-tree" && !payload.rerun) changed = payload.paths;
    if (kind === "base.checked" && payload.failed) onBase.set(payload.name, payload.output);
    if (kind === "setup.started") setup = `$ ${payload.command}\n`;
    if (kind === "setup.output") setup += payload.text;
    if (kind === "evidence.failed")
      remarks.push(`${payload.message}\n${withBothEnds(stripVTControlCharacters(setup), SENT)}`.trim());
    if (kind === "sandbox.blocked" && payload.files) remarks.push(`${describeBlocked(payload)}.`);
  }
  return { outputs, onBase, changed, remarks };
}
