// Carries out the next move on a task's course.

import { isDeepStrictEqual } from "node:util";
import { logError } from "../../diagnostics/log.ts";
import type { Actor } from "../../model/actor.ts";
import type { CourseRecord } from "../../model/course-record.ts";
import { BelayError, toProblem } from "../../model/error.ts";
import type { ErrorCode } from "../../model/error-codes.ts";
import { agentOf } from "../../model/options.ts";
import { isOpen } from "../../model/pull-request.ts";
import { step } from "../../model/step.ts";
import { memberFor } from "../../store/batches.ts";
import { isBusy, runsOf, stepsAmong } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask, type TaskRecord } from "../../store/tasks.ts";
import { planOnlyJob, type RunPlan } from "../../tasks/enqueue.ts";
import { checksFinished } from "../../tasks/feedback.ts";
import { planFollowUp, planRetry } from "../../tasks/follow-up.ts";
import { altersSetup } from "../../tasks/history.ts";
import { projectSettings } from "../../tasks/project-settings.ts";
import { viewTask } from "../../tasks/view.ts";
import { planTakeOver } from "../../workflows/batch/take-over.ts";
import { pullBranch } from "../../workflows/delivery/follow.ts";
import { planMergeRun, planPush } from "../../workflows/delivery/start.ts";
import { updateFromBase } from "../../workflows/restore.ts";
import { planReview } from "../../workflows/review/start.ts";
import { decide, whenSpent } from "./decide.ts";
import { halt, type Move } from "./move.ts";
import { noteMove } from "./standing.ts";

const PASSING: ErrorCode[] = ["forge-down", "forge-limit"];
const NOTHING: RunPlan = () => [];

export const COURSE: Actor = { kind: "rule", name: "course" };

type OnCourse = TaskRecord & { course: CourseRecord };

/** `woken` is given once the time that the task waited for has come. It may find something to do for a task that rests. */
export async function planCourse(store: Store, id: string, woken?: (rest: Move) => Promise<Move>): Promise<RunPlan> {
  const standing = (): unknown => {
    const { course } = getTask(store, id);
    const runs = runsOf(store, id);
    const last = stepsAmong(runs).at(-1);
    return [course?.since, course?.deliver, last?.id, last?.stopRequested, runs.some(({ endedAt }) => !endedAt)];
  };
  const before = standing();
  const { course, ...record } = getTask(store, id);
  if (!course || isBusy(store, id)) return NOTHING;
  const task = { ...record, course };
  let move: Move;
  let plan = NOTHING;
  try {
    move = await nextMove(store, task, woken !== undefined);
    if (woken && move.type === "rest") move = await woken(move);
    ({ move, plan } = await carryOut(store, task, move));
  } catch (error) {
    move = moveAfter(error);
  }
  return () => {
    // Someone has stopped it or given it other work meanwhile, or this was an update. The next run's end says what follows.
    if (!isDeepStrictEqual(standing(), before)) return [];
    try {
      const planned = plan();
      noteMove(store, id, move, woken !== undefined);
      return planned;
    } catch (error) {
      noteMove(store, id, moveAfter(error), woken !== undefined);
      return [];
    }
  };
}

/** For a step that failed before any run began. */
export function moveAfter(error: unknown): Move {
  const problem = toProblem(error);
  // On a full disk nothing can be noted, and the rule stays due.
  if (problem.code === "storage-failed") throw error;
  if (!(error instanceof BelayError)) logError("a task's course", error);
  return PASSING.includes(problem.code) ? { type: "wait", cause: problem } : { type: "halt", problem };
}

async function nextMove(store: Store, task: OnCourse, isWoken: boolean): Promise<Move> {
  return decide({
    task: await viewTask(store, task, "detailed"),
    course: task.course,
    runs: runsOf(store, task.id),
    checks: projectSettings(task).taken.checks,
    checksFinished: checksFinished(store, task),
    altersSetup: altersSetup(store, task.id),
    fallback: memberFor(store, task.id)?.fallback ?? null,
    isWoken,
  });
}

/** Returns the move that it came to, which may be another. */
async function carryOut(store: Store, task: OnCourse, move: Move): Promise<{ move: Move; plan: RunPlan }> {
  const { id, course } = task;
  const actor = COURSE;
  const by = (plan: RunPlan): { move: Move; plan: RunPlan } => ({ move, plan });
  const { pullRequest } = task.evidence.delivery ?? {};
  const opening = pullRequest && isOpen(pullRequest) ? {} : course.opening;
  switch (move.type) {
    case "check":
      return by(planOnlyJob(store, id, { purpose: "check", prove: false }, actor));
    case "review":
      return by(await planReview(store, task, { ...agentOf(course.review ?? ""), actor }));
    case "retry":
      return by(await planRetry(store, task, { actor }));
    case "send":
      return by(await planFollowUp(store, task, move.prompt ?? "", { ...move.feedback, actor }, move.round));
    case "deliver":
      try {
        return by(
          await (course.deliver === "pr" ? planPush : planMergeRun)(store, task, { ...course.how, ...opening, actor }),
        );
      } catch (error) {
        const { code, message, next } = toProblem(error);
        if (code !== "merge-conflict" || next?.operation !== "update") throw error;
        return carryOut(
          store,
          task,
          whenSpent({ course, runs: runsOf(store, id) }, message, next) ?? { type: "update" },
        );
      }
    case "take-over":
      return by(await planTakeOver(store, task, move.runtime, actor));
    case "pull":
      return (await pullBranch(store, task, actor)) ? by(NOTHING) : carryOut(store, task, { type: "deliver" });
    case "update": {
      const failure = stepsAmong(runsOf(store, id)).at(-1)?.outcome?.error?.message ?? "It cannot be merged.";
      await updateFromBase(store, task, move.onto ?? course.how.into, actor);
      // This move counts only if there was nothing to update.
      return { move: halt(failure, "look at its runs.", step("show", id)), plan: NOTHING };
    }
    default:
      return by(NOTHING);
  }
}
