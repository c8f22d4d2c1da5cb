// What comes next on a task's course, from its stored state alone.

import { nameSome } from "../../model/abridge.ts";
import type { CourseRecord } from "../../model/course-record.ts";
import { doubtsAbout } from "../../model/doubts.ts";
import type { ErrorCode } from "../../model/error-codes.ts";
import { isCleared } from "../../model/evidence.ts";
import { isPlan } from "../../model/job.ts";
import { agentOf } from "../../model/options.ts";
import { type Step, step } from "../../model/step.ts";
import type { Purpose } from "../../model/task.ts";
import { type CheckCommand, isRewoundToCompleted, isUpdatedSincePush, type Task } from "../../model/task.ts";
import { count } from "../../model/wording.ts";
import { profileOf } from "../../runtimes/registry.ts";
import type { RunRecord } from "../../store/runs.ts";
import { stepsAmong } from "../../store/runs.ts";
import { describeConflicts } from "../../tasks/feedback.ts";
import { halt, type Move, roundsUsed } from "./move.ts";

/** How often in a row one step is made before a person is asked. */
const MAX_ATTEMPTS = 5;
/** A push that failed so may work later. */
const MAY_PASS: ErrorCode[] = ["forge-down", "forge-limit", "git-failed", "delivery-timeout"];

/** Of a run that never got to its prompt. Trying again also finds a base that has all that the task waited for. */
const LOST: ErrorCode[] = ["supervisor-lost", "worker-lost", "unrelated-parent"];

/** What repeats a step. An update that was cut off needs a person. */
const AGAIN: Partial<Record<Purpose, "retry" | "check" | "review" | "deliver">> = {
  edit: "retry",
  check: "check",
  review: "review",
  merge: "deliver",
  pr: "deliver",
};

export interface Situation {
  /** With its concerns. */
  task: Task;
  course: CourseRecord;
  runs: RunRecord[];
  /** Those that its next run would have. */
  checks: CheckCommand[];
  /** No crash cut their last run off. */
  checksFinished: boolean;
  /** It changes what setup reads, and the user has credentials that setup would get. */
  altersSetup: boolean;
  /** The runtime that its batch names to take over at a usage limit. */
  fallback: string | null;
  /** The time that it waited for has come. */
  isWoken: boolean;
}

interface Known extends Situation {
  steps: RunRecord[];
  last: RunRecord;
}

export function decide(situation: Situation): Move {
  const steps = stepsAmong(situation.runs);
  const last = steps.at(-1);
  if (!last) return { type: "rest" };
  const known = { ...situation, steps, last };
  const move =
    afterFailure(known) ??
    forTheWork(known) ??
    forChecks(known) ??
    forConcerns(known) ??
    forReview(known) ??
    forDelivery(known);
  return unlessInCircles(known, move);
}

function afterFailure({ task, course, runs, last, fallback, isWoken }: Known): Move | undefined {
  const { purpose } = last.job;
  const { state, error: problem } = last.outcome ?? {};
  // A person has seen how it ended, and has said to go on. That does not cover a prompt which the agent may have had.
  if (runs.indexOf(last) <= runs.findIndex(({ id }) => id === course.since))
    return purpose === "edit" && state !== "completed" && state !== "recovery-required" ? { type: "retry" } : undefined;
  if (last.stopRequested)
    return halt(
      "It was stopped.",
      "go on with it.",
      step(task.run?.state === "completed" ? "check" : "retry", task.id),
    );
  const isDelivery = purpose === "merge" || purpose === "pr";
  if (!problem || (isDelivery && purpose !== course.deliver)) return undefined;
  const type = AGAIN[purpose];
  if (!type) return { type: "halt", problem };
  const again: Move = { type };
  // A fork would leave a pull request or a person's follow-ups behind, and could not propose a plan.
  const mayHandOver = purpose === "edit" && !isPlan(last.job) && !task.delivery && task.unsent.length === 0;
  if (problem.code === "usage-limit" && mayHandOver && fallback) return { type: "take-over", runtime: fallback };
  if (problem.code === "usage-limit")
    return isWoken
      ? again
      : { type: "wait", cause: problem, runtime: last.manifest?.launcher.runtime ?? last.remote?.runtime };
  if (purpose === "pr" && MAY_PASS.includes(problem.code)) return isWoken ? again : { type: "wait", cause: problem };
  // Only a person repeats a prompt that the agent may have had.
  if (LOST.includes(problem.code) && !last.promptSent) return again;
  if (isDelivery && problem.next?.input.pull) return { type: "pull" };
  if (purpose === "merge" && problem.next?.operation === "update")
    return (
      (problem.code === "merge-conflict" && whenSpent({ course, runs }, problem.message, problem.next)) || {
        type: "update",
      }
    );
  return { type: "halt", problem };
}

function forTheWork(known: Known): Move | undefined {
  const { task, course, last } = known;
  const { id, run, unsent, tree, changes, concerns = [] } = task;
  if (isPlan(last.job)) return halt("Its plan was not approved.", "say what to do.", step("send", id));
  if (run && run.state !== "completed" && !isRewoundToCompleted(task))
    return halt(run.error?.message ?? "Its last turn did not complete.", "send it again.", step("retry", id));
  if (unsent.length > 0) return halt("A follow-up was never sent.", "send it.", step("send", id, { unsent: true }));
  if (tree === null) {
    const message = `Its files could not be read. ${task.warnings.at(-1)}`;
    return halt(message, "once that is put right, run the checks.", step("check", id), "worktree-unreadable");
  }
  // What a person is still editing must not be delivered under their hands. A run that was lost has kept no tree.
  if (tree !== (last.checkpoint?.tree ?? tree))
    return halt("Someone has edited its files.", "when they are done, run the checks.", step("check", id));
  const conflicts = concerns.flatMap(({ kind, path }) => (kind === "conflict" ? path : []));
  if (conflicts.length > 0) {
    const prompt = describeConflicts(conflicts);
    if (last.job.purpose === "update" && last.job.actor?.kind !== "rule") return { type: "send", round: 0, prompt };
    return inRound(known, { prompt }, `It has conflicts in ${nameSome(conflicts, 5)}.`, step("send", id));
  }
  if (changes.length > 0) return undefined;
  if (course.deliver === "none") return { type: "rest" };
  if (!task.batch)
    return halt("It has no changes to deliver.", "read what the agent said.", step("show", id), "no-changes");
  return halt("It has no changes to deliver.", "if that is right, accept it.", step("accept", id), "no-changes");
}

function forChecks(known: Known): Move | undefined {
  const { task, checks, checksFinished } = known;
  const results = checks.map(({ name }) => task.checks.find((check) => check.name === name));
  if (results.some((result) => !result || result.stale)) return { type: "check" };
  const failed = task.checks.flatMap(({ name, status }) => (status === "passed" ? [] : name));
  if (failed.length === 0) return undefined;
  if (!checksFinished) return { type: "check" };
  const feedback = { failedChecks: true } as const;
  return inRound(known, { feedback }, `Failed checks: ${failed.join(", ")}.`, step("send", task.id, feedback));
}

function forConcerns({ task, course, altersSetup }: Known): Move | undefined {
  const { id } = task;
  const doubts = doubtsAbout(task, altersSetup && course.deliver === "merge");
  const unseen = doubts.filter((doubt) => !course.seenConcerns.includes(doubt));
  if (unseen.length === 0) return undefined;
  return halt(
    `The change has a concern: ${nameSome(unseen, 3)}.`,
    "look at it, and accept it if it is right.",
    step("accept", id),
  );
}

function forReview(known: Known): Move | undefined {
  const { id, review } = known.task;
  if (!known.course.review) return undefined;
  // One that is `failed` here is one that a person has seen, and has said to go on from.
  if (!review || review.stale || review.verdict === "failed") return { type: "review" };
  const wanted = profileOf(agentOf(known.course.review).runtime ?? "").id;
  if (isCleared(review)) return review.runtime.toLowerCase() === wanted.toLowerCase() ? undefined : { type: "review" };
  const open = review.findings.filter(({ dismissed }) => !dismissed);
  if (review.verdict === "inconclusive" || open.length === 0)
    return halt("The review is inconclusive.", "ask for another.", step("review", id));
  const feedback = { findings: "all" } as const;
  return inRound(known, { feedback }, `The review has ${count(open.length, "finding")}.`, step("send", id, feedback));
}

function forDelivery({ task, course, checks }: Known): Move {
  const { id, delivery } = task;
  if (course.deliver === "none") return { type: "rest" };
  if (course.deliver === "merge")
    return checks.length > 0
      ? { type: "deliver" }
      : halt("It has no checks, so only a person merges it.", "look at it.", step("merge", id), "no-checks");
  if (delivery?.state !== "pushed" || delivery.stale || isUpdatedSincePush(task)) return { type: "deliver" };
  if (!delivery.pullRequest && !delivery.advice) return { type: "deliver" };
  return delivery.advice ? halt(delivery.advice, "", step("pr", id), "forge-unavailable") : { type: "rest" };
}

/** Another turn for what is wrong, unless the last one achieved nothing or the rounds are spent. */
function inRound(
  known: Known,
  turn: Pick<Move & { type: "send" }, "prompt" | "feedback">,
  fault: string,
  next: Step,
): Move {
  const { course, runs, steps, last } = known;
  const isOwnRound = last.job.purpose === "edit" && last.job.fix > 0 && !last.job.carries;
  if (isOwnRound && last.checkpoint?.tree === steps.at(-2)?.checkpoint?.tree)
    return halt(`${fault} The agent's last round changed nothing.`, "read what it said, and tell it what to do.", next);
  return whenSpent(known, fault, next) ?? { type: "send", round: roundsUsed(course, runs) + 1, ...turn };
}

export function whenSpent(
  { course, runs }: Pick<Situation, "course" | "runs">,
  fault: string,
  next: Step,
): Move | undefined {
  if (roundsUsed(course, runs) < course.rounds) return undefined;
  const spent = course.rounds > 0 ? ` The agent has had its ${count(course.rounds, "round")}.` : "";
  return halt(fault + spent, "decide how to go on.", next);
}

/** A limit may last any number of attempts. */
function unlessInCircles({ task, steps, last }: Known, move: Move): Move {
  const tried = steps.slice(-MAX_ATTEMPTS).filter(({ job, outcome }) => {
    const isRound = job.purpose === "edit" && !outcome?.error;
    const isLimit = outcome?.error?.code === "usage-limit" || outcome?.error?.code === "forge-limit";
    return job.purpose === last.job.purpose && job.actor?.kind === "rule" && !isRound && !isLimit;
  });
  const repeats =
    move.type === last.job.purpose ||
    ["retry", "wait"].includes(move.type) ||
    (move.type === "deliver" && last.outcome?.error);
  if (tried.length < MAX_ATTEMPTS || !repeats) return move;
  const cause = last.outcome?.error?.message ?? "";
  return halt(
    `Belay has tried the same step ${MAX_ATTEMPTS} times. ${cause}`.trim(),
    "look at its runs.",
    step("show", task.id),
  );
}
