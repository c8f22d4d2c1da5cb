import { isDeepStrictEqual } from "node:util";
import type { Course } from "../model/course.ts";
import type { Problem } from "../model/error.ts";
import type { Dated, Delivery } from "../model/evidence.ts";
import { isPlan } from "../model/job.ts";
import type { Phase, Run, RunState, RunSummary, Silence, Task } from "../model/task.ts";
import { totalUsage } from "../model/task.ts";
import { quoteWord } from "../process/shell.ts";
import { hasVariablesOf } from "../runs/admission.ts";
import { whyWaiting } from "../runs/placement.ts";
import { continuationOf } from "../runs/session.ts";
import { describeOtherVariables, whyUnwatched } from "../runs/variables.ts";
import { profileOf } from "../runtimes/registry.ts";
import { lastEntry, readPayloads, readReply } from "../store/events.ts";
import { pendingRequestIds } from "../store/requests.ts";
import { nextRun, type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { findTask, type TaskRecord, updateTask } from "../store/tasks.ts";
import { findWait } from "../store/waits.ts";
import { getWorker } from "../store/workers.ts";
import { editingRuns, redactorOfRuns } from "./history.ts";
import { type Observed, observe } from "./observe.ts";
import { describeChecks } from "./project-settings.ts";

/** `detailed` adds the runs and the concerns to `listed`, and `whole` adds what must be read from the journal. */
type Depth = "listed" | "detailed" | "whole";
type Stored = Pick<Task, "busy" | "remote" | "waiting" | "silence" | "run" | "failure" | "usage" | "unsent">;

const KEPT_PATHS = 500;

/** A task as people and scripts see it. Its tree is read from the worktree now, so staleness is never out of date. */
export async function viewTask(store: Store, known: TaskRecord, depth: Depth, isJustMade = false): Promise<Task> {
  const { task, runs, stored } = store.read(() => {
    const task = findTask(store, known.id) ?? known;
    const runs = runsOf(store, task.id);
    const stored = {
      ...viewRuns(store, task, runs, depth),
      ...(depth !== "listed" && {
        runs: runs.filter((run) => run.startedAt || !run.endedAt).map((run) => summarise(store, run)),
      }),
    };
    return { task, runs, stored };
  });
  const redactor = redactorOfRuns(runs, depth === "listed" ? null : task.worktree);
  const current = describeChecks(task);
  const usual = depth !== "listed" ? "thorough" : stored.busy ? "plain" : "remembered";
  const isAsMade = isJustMade && !runs.some(({ promptSent }) => promptSent);
  const observed = await observe(task, isAsMade ? "as-made" : usual, redactor);
  observed.warnings.push(...redactor.data(current.warnings));
  const seen = summaryOf(task, observed);
  remember(store, task, seen);
  const next = nextRun(runs);
  const waiter = next?.startedAt === null ? next : !next && stored.busy && runs.findLast(({ admission }) => admission);
  if (waiter && !hasVariablesOf(waiter)) observed.warnings.push(describeOtherVariables(waiter));
  const dated = <Part extends { tree: string }>(part: Part | null): Dated<Part> | null =>
    part && { ...part, stale: part.tree !== observed.tree };
  const { id, title, runtime, target, race, after, worktree, evidence } = task;
  return {
    id,
    title,
    claims: task.claims,
    parent: task.parent,
    issue: task.issue,
    batch: task.batch,
    course: viewCourse(store, task, stored.busy !== null && after.length === 0),
    ...(depth !== "listed" && { resume: resumeCommand(task, runs) }),
    runtime,
    repository: task.repository.path,
    branch: worktree && task.branch,
    worktree: worktree?.path ?? null,
    target,
    race,
    after,
    ...stored,
    ...observed,
    keepsEarlierSettings: current.isBehind,
    checks: evidence.checks.flatMap(({ tree, ...check }) => {
      const [then, now] = [task.settings.checks, current.checks].map((all) =>
        all.find(({ name }) => name === check.name),
      );
      return now ? { ...check, stale: tree !== observed.tree || now.command !== then?.command } : [];
    }),
    review: next?.job.purpose === "review" ? null : dated(evidence.review),
    proof: dated(evidence.proof),
    acceptance: dated(evidence.acceptance),
    delivery: dated(depth === "listed" ? withoutComments(evidence.delivery) : evidence.delivery),
    phase: phaseOf({ ...task, seen }, stored.run),
  };
}

/** The part of a view that needs no look at the worktree. */
export function viewRuns(store: Store, task: TaskRecord, runs: RunRecord[], depth: Depth): Stored {
  const { latest, unsent } = editingRuns(runs);
  const queued = nextRun(unsent);
  const shown = latest?.endedAt === null ? latest : (queued ?? latest);
  return {
    busy: (nextRun(runs) ?? runs.findLast(({ awaitsRules }) => awaitsRules))?.job.purpose ?? null,
    remote: task.remote !== null,
    waiting: whyWaiting(store, task, runs),
    silence: silenceOf(store, nextRun(runs)),
    run: shown ? viewRun(store, shown, depth === "whole") : null,
    failure: failureOf(runs.findLast(({ startedAt, endedAt }) => startedAt || !endedAt)),
    usage: totalUsage(runs),
    unsent: unsent.map(({ prompt }) => prompt ?? ""),
  };
}

/** A task that nothing watches needs a person too. */
function viewCourse(store: Store, { id, course }: TaskRecord, isBusy: boolean): Course | null {
  if (!course) return null;
  const { review, deliver, follow, rounds, halt } = course;
  const variables = findWait(store, id)?.variables;
  const message = variables && whyUnwatched(store, variables);
  const stalled: Problem | null = message ? { code: "needs-person", message, hint: "" } : null;
  return { review, deliver, follow, rounds, halt: isBusy ? null : (halt ?? stalled) };
}

function withoutComments(delivery: Delivery | null): Delivery | null {
  return delivery?.pullRequest
    ? { ...delivery, pullRequest: { ...delivery.pullRequest, comments: undefined } }
    : delivery;
}

function resumeCommand(task: TaskRecord, runs: RunRecord[]): string | null {
  const { sessionId, worker, operation } = continuationOf(task, runs) ?? {};
  const { resume } = profileOf(task.runtime);
  if (!task.worktree || !resume || !sessionId || worker || operation !== "resume") return null;
  return `cd ${quoteWord(task.worktree.path)} && ${resume} ${quoteWord(sessionId)}`;
}

function failureOf(last: RunRecord | undefined): Task["failure"] {
  const error = last?.endedAt && last.job.purpose !== "edit" && last.outcome?.error;
  return error ? { ...error, runId: last.id, purpose: last.job.purpose } : null;
}

function summaryOf(task: TaskRecord, { tree, baseCommit, changes, lines }: Observed): TaskRecord["seen"] {
  if (tree === null) return null;
  const details = {
    paths: changes.map(({ path }) => path),
    ...(task.archived ? { archived: { tree, baseCommit, changes, lines } } : {}),
  };
  return { tree, changed: changes.length > 0, ...(changes.length <= KEPT_PATHS && details) };
}

function remember(store: Store, task: TaskRecord, seen: TaskRecord["seen"]): void {
  try {
    if (!isDeepStrictEqual(seen, task.seen)) updateTask(store, task.id, { seen });
  } catch {
    // A full disk must not keep a task from being read.
  }
}

function summarise(store: Store, run: RunRecord): RunSummary {
  const { id, state, error } = viewRun(store, run, false);
  return {
    id,
    purpose: run.job.purpose,
    state,
    error,
    tree: run.checkpoint?.tree ?? null,
    ...(isPlan(run.job) && { plan: true }),
  };
}

function viewRun(store: Store, run: RunRecord, withReply: boolean): Run {
  const outcome = run.endedAt ? run.outcome : null;
  return {
    id: run.id,
    state: outcome?.state ?? liveState(store, run),
    stopReason: outcome?.stopReason ?? null,
    error: outcome?.error ?? null,
    confined: run.manifest?.confined === true && outcome?.error?.code !== "sandbox-failed",
    network: run.manifest?.sandbox?.policy.network ?? null,
    host: run.worker && getWorker(store, run.worker).name,
    supervisorPid: run.supervisorPid,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
    tokens: run.tokens,
    cost: run.cost,
    ...(withReply && { reply: readReply(store, run.id), blocked: readPayloads(store, run.id, "sandbox.blocked") }),
  };
}

function silenceOf(store: Store, run: RunRecord | undefined): Silence | null {
  if (!run || liveState(store, run) !== "running") return null;
  const entry = lastEntry(store, run.id, ["silence.observed", "silence.ended"]);
  return entry?.kind === "silence.observed" ? entry.payload : null;
}

export function liveState(store: Store, run: RunRecord): RunState {
  if (run.startedAt === null) return "queued";
  if (run.stopRequested) return "stopping";
  if (pendingRequestIds(store, run.taskId).length > 0) return "awaiting-input";
  return run.promptSent ? "running" : "starting";
}

export function phaseOf({ archived, after, evidence, seen }: TaskRecord, run: Run | null): Phase {
  const { delivery, acceptance } = evidence;
  if (archived) return "archived";
  if (after.length > 0 || (!run && !delivery && !acceptance)) return "backlog";
  if (run?.endedAt === null) return "in-progress";
  if (delivery?.state === "merged" && delivery.tree === seen?.tree) return "done";
  if (delivery?.state === "pushed" && delivery.tree === seen?.tree) return "delivered";
  if (acceptance?.explicit && acceptance.tree === seen?.tree) return "done";
  // A run that completed and changed nothing leaves nothing to review.
  return run?.state === "completed" && seen?.changed ? "review" : "in-progress";
}
