// A batch as its tasks' records show it.

import { nameSome } from "../../model/abridge.ts";
import type { Batch, BatchTask } from "../../model/batch.ts";
import { standingOf } from "../../model/evidence.ts";
import { step } from "../../model/step.ts";
import { totalUsage } from "../../model/task.ts";
import { whyUnwatched } from "../../runs/variables.ts";
import { type BatchRecord, type Member, membersOf, usageIn } from "../../store/batches.ts";
import { type RunRecord, runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { findTask } from "../../store/tasks.ts";
import { viewTask } from "../../tasks/view.ts";
import { standingOfMember } from "./standing.ts";

const STOPPED = { person: "It was stopped.", budget: "Its budget is spent." };

/** `byAnyShell` leaves aside whether a running process has the variables that it needs. */
export function viewBatch(store: Store, batch: BatchRecord, { byAnyShell = false } = {}): Batch {
  return store.read(() => {
    const { id, title, repository, target, budget, stopped, startedAt, endedAt } = batch;
    const isOrphaned = !byAnyShell && whyUnwatched(store, batch.variables) !== undefined;
    const tasks = membersOf(store, id).map((member) => viewMember(store, member, isOrphaned));
    const held = explainWaits(tasks);
    const goesOn = tasks.some((task) => task.state === "working" || (task.state === "waiting" && !held.has(task.id)));
    const isDone = tasks.every(({ state }) => state === "ready" || state === "delivered");
    const state = isDone ? "done" : stopped ? "stopped" : goesOn ? "running" : "needs-you";
    const reason = stopped && !isDone ? STOPPED[stopped] : null;
    return {
      id,
      title,
      state,
      reason,
      repository,
      target,
      tasks,
      budget,
      usage: totalUsage(usageIn(store, id)),
      startedAt,
      endedAt,
    };
  });
}

/** The same, after a look at the files of those that are ready: someone may have edited them since they passed. */
export async function reportOn(store: Store, record: BatchRecord): Promise<Batch> {
  const batch = viewBatch(store, record);
  for (const member of batch.tasks) {
    const task = member.state === "ready" && findTask(store, member.taskId ?? "");
    if (!task || !(await viewTask(store, task, "listed")).checks.some(({ stale }) => stale)) continue;
    Object.assign(member, {
      state: "needs-you",
      reason: "Its checks are stale.",
      next: step("check", task.id),
      checks: [],
      review: null,
    });
    if (batch.state === "done") batch.state = "needs-you";
  }
  return batch;
}

function viewMember(store: Store, member: Member, isOrphaned: boolean): BatchTask {
  const { id, taskId, after, landed } = member;
  const task = findTask(store, taskId ?? "");
  const runs = task ? runsOf(store, task.id) : [];
  const { checks = [], review, delivery } = task?.evidence ?? {};
  const tree =
    delivery?.state === "merged" ? delivery.tree : runs.findLast(({ checkpoint }) => checkpoint)?.checkpoint?.tree;
  const lengthOf = ({ startedAt, endedAt }: RunRecord): number =>
    startedAt ? (endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt) : 0;
  return {
    id,
    taskId,
    reason: null,
    next: null,
    ...(task && !landed ? standingOfMember(store, { member, task, runs, isOrphaned }) : { state: "delivered" }),
    title: task?.title ?? null,
    runtime: task?.runtime ?? null,
    after,
    commit: landed,
    pullRequest: delivery?.pullRequest?.url ?? null,
    checks: checks.flatMap((check) => (check.tree === tree ? { name: check.name, status: check.status } : [])),
    review: review && review.tree === tree ? standingOf(review) : null,
    rounds: runs.filter(({ job, outcome }) => job.purpose === "edit" && job.fix > 0 && outcome?.state === "completed")
      .length,
    usage: totalUsage(runs),
    durationMs: runs.reduce((sum, run) => sum + lengthOf(run), 0),
  };
}

/** Names each task's parents in its reason. Returns those that a task which needs a person holds up. */
function explainWaits(tasks: BatchTask[]): Set<string> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const causes = new Map<string, string[]>();
  const causesOf = ({ id, state, after }: BatchTask): string[] => {
    if (state !== "waiting") return state === "needs-you" ? [id] : [];
    const found = causes.get(id) ?? [...new Set(after.flatMap((parent) => byId.get(parent) ?? []).flatMap(causesOf))];
    causes.set(id, found);
    return found;
  };
  const held = new Set<string>();
  for (const task of tasks.filter(({ state, durationMs }) => state === "waiting" && durationMs === 0)) {
    const open = task.after.filter((parent) => !["ready", "delivered"].includes(byId.get(parent)?.state ?? "ready"));
    const needy = causesOf(task);
    if (needy.length > 0) held.add(task.id);
    if (needy.length > 0) task.reason = `It is held up by ${nameSome(needy, 5)}.`;
    else if (open.length > 0) task.reason = `It comes after ${nameSome(open, 5)}.`;
  }
  return held;
}
