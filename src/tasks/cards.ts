import { ACTIVITIES, activityAfter } from "../model/activity.ts";
import type { Card, CardChange } from "../model/board.ts";
import type { Entry } from "../model/event.ts";
import type { Numbered } from "../model/feed.ts";
import { isPlan } from "../model/job.ts";
import type { Phase } from "../model/task.ts";
import { TASK_KINDS } from "../model/task-kinds.ts";
import { getBatch } from "../store/batches.ts";
import { changesAfter } from "../store/changes.ts";
import { entriesOf, lastEntry } from "../store/events.ts";
import { pendingRequestIds } from "../store/requests.ts";
import { isNews, nextRun, type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { failedChecks, findTask, type TaskRecord } from "../store/tasks.ts";
import { findWait } from "../store/waits.ts";
import { runsConfined } from "./agent-limits.ts";
import { phaseOf, viewRuns } from "./view.ts";

const MAX_ACTIVITY = 200;

const known = new WeakMap<Store, { cards: Map<string, Card>; cursor: number }>();

/** The cards of all tasks, newest first. Only those that changed since the last call are read again. */
export function currentCards(store: Store): { cards: Card[]; cursor: number } {
  const state = known.get(store) ?? { cards: new Map<string, Card>(), cursor: 0 };
  known.set(store, state);
  for (const { cursor, data } of cardsAfter(store, state.cursor)) {
    if (data.card) state.cards.set(data.id, data.card);
    else state.cards.delete(data.id);
    state.cursor = cursor;
  }
  return { cards: [...state.cards.values()].sort((a, b) => b.position - a.position), cursor: state.cursor };
}

export function cardsAfter(store: Store, cursor: number): Numbered<CardChange>[] {
  return store.read(() =>
    changesAfter(store, cursor).map(({ position, taskId }) => {
      const task = findTask(store, taskId);
      return { cursor: position, data: { id: taskId, card: task ? cardOf(store, task) : null } };
    }),
  );
}

/** Of checks that run side by side, the last to start may be over before the others. */
function latestActivity(store: Store, { evidence }: TaskRecord, runId: string): Entry | undefined {
  const latest = lastEntry(store, runId, ACTIVITIES);
  if (latest?.kind !== "check.started") return latest;
  const running = evidence.checks.flatMap(({ name, status }) => (status === "running" ? name : []));
  return entriesOf(store, runId, [latest.kind]).findLast(({ payload }) => running.includes(payload.name)) ?? latest;
}

function cardOf(store: Store, task: TaskRecord & { position: number }): Card {
  const { id, kind, owner, title, runtime, race, after, position, batch } = task;
  const runs = runsOf(store, id);
  const { busy, run, usage, remote, silence, waiting } = viewRuns(store, task, runs, "listed");
  const phase = phaseOf(task, run);
  const last = runs.findLast(({ startedAt }) => startedAt);
  const live = runs.find(({ startedAt, endedAt }) => startedAt && !endedAt);
  const latest = live && latestActivity(store, task, live.id);
  return {
    id,
    kind,
    owner,
    title,
    runtime,
    repository: task.repository.path,
    phase,
    busy,
    race,
    after,
    run,
    usage,
    remote,
    position,
    model: task.settings.model,
    activity: (latest && activityAfter(latest)?.slice(0, MAX_ACTIVITY)) ?? null,
    silence,
    batch,
    waiting,
    isConfined: runsConfined(task),
    isPaused: Boolean(batch && busy && !nextRun(runs) && getBatch(store, batch).stopped),
    requests: live ? pendingRequestIds(store, id) : [],
    isAnswered: !busy && task.seen?.changed === false && run?.state === "completed" && !run.error && !isPlan(last?.job),
    unread: !busy && last && last.id !== task.readRun && isNews(last) ? last.id : null,
    trouble: !TASK_KINDS[kind].isConversation
      ? null
      : busy
        ? haltBeforeStart(task, runs)
        : troubleOf(store, task, runs, phase),
  };
}

/** A stacked task whose parents conflict has halted, although its first run stays queued. */
function haltBeforeStart({ after, course, dismissed }: TaskRecord, [first]: RunRecord[]): Card["trouble"] {
  if (!course?.halt || after.length === 0 || !first || first.id === dismissed) return null;
  return { ...course.halt, runId: first.id, kind: "halted" };
}

function troubleOf(store: Store, task: TaskRecord, runs: RunRecord[], phase: Phase): Card["trouble"] {
  const { dismissed, seen } = task;
  const last = runs.findLast(({ startedAt }) => startedAt);
  if (!last?.outcome || last.id === dismissed || phase === "done" || phase === "archived") return null;
  const { state, error } = last.outcome;
  if (task.course?.halt && state !== "recovery-required")
    return { ...task.course.halt, runId: last.id, kind: "halted" };
  if (findWait(store, task.id)?.cause) return null;
  if (error) return { ...error, runId: last.id, kind: state === "recovery-required" ? state : "failed" };
  // A check that the person's own stop cut short is no news to them.
  if (last.stopRequested || phase === "delivered") return null;
  const failed = failedChecks(task, seen?.tree);
  if (failed.length === 0) return null;
  const message = `Failed: ${failed.join(", ")}.`;
  return { code: "checks-failed", message, hint: "", runId: last.id, kind: "checks-failed" };
}
