import type { CourseRecord } from "../../model/course-record.ts";
import type { Problem } from "../../model/error.ts";
import type { ErrorCode } from "../../model/error-codes.ts";
import type { Carried } from "../../model/job.ts";
import type { FollowUpOptions } from "../../model/options.ts";
import type { Step } from "../../model/step.ts";
import type { RunRecord } from "../../store/runs.ts";

/** The next thing on a task's course. */
export type Move =
  | { type: "rest" | "check" | "review" | "deliver" | "retry" | "pull" }
  | { type: "halt"; problem: Problem }
  /** `runtime` is at its usage limit. */
  | { type: "wait"; cause: Problem; runtime?: string | undefined }
  | { type: "update"; onto?: string }
  | { type: "take-over"; runtime: string }
  /** A `round` of 0 is a person's, and so counts as none. */
  | { type: "send"; round: number; prompt?: string; feedback?: FollowUpOptions & { carries?: Carried } };

/** The turns in a row that Belay has started by itself. */
export function roundsUsed({ since }: CourseRecord, runs: RunRecord[]): number {
  const { job } =
    runs.slice(runs.findIndex(({ id }) => id === since) + 1).findLast((run) => run.job.purpose === "edit") ?? {};
  return job?.purpose === "edit" ? job.fix : 0;
}

export function halt(message: string, hint: string, next?: Step, code: ErrorCode = "needs-person"): Move {
  return { type: "halt", problem: { code, message, hint, ...(next && { next }) } };
}
