// Where one task of a batch stands, until it has landed.

import type { BatchTask } from "../../model/batch.ts";
import { isOpen } from "../../model/pull-request.ts";
import { type Step, step } from "../../model/step.ts";
import { hasVariablesOf } from "../../runs/admission.ts";
import { whyWaiting } from "../../runs/placement.ts";
import { describeOtherVariables, whyUnwatched } from "../../runs/variables.ts";
import type { Member } from "../../store/batches.ts";
import { getRequest, pendingRequestIds } from "../../store/requests.ts";
import { nextRun, type RunRecord, stepsAmong } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { type TaskRecord, tasksWaitingFor } from "../../store/tasks.ts";
import { findWait } from "../../store/waits.ts";
import { editingRuns } from "../../tasks/history.ts";

type Standing = Pick<BatchTask, "state"> & Partial<Pick<BatchTask, "reason" | "next">>;

interface Subject {
  member: Member;
  task: TaskRecord;
  runs: RunRecord[];
  /** No running process, this one included, has the batch's variables. */
  isOrphaned: boolean;
}

export function standingOfMember(store: Store, subject: Subject): Standing {
  return whileLive(store, subject) ?? whenHalted(subject) ?? whileWaiting(store, subject) ?? atRest(store, subject);
}

function whileLive(store: Store, { task, runs }: Subject): Standing | undefined {
  if (!nextRun(runs)?.startedAt) return undefined;
  const [request] = pendingRequestIds(store, task.id);
  return request
    ? needs(getRequest(store, request).title, step("inbox", undefined, { request }))
    : { state: "working" };
}

function whenHalted({ task: { id, course, after }, runs }: Subject): Standing | undefined {
  // A task that cannot be stacked has halted with its first turn still queued.
  if (nextRun(runs) && after.length === 0) return undefined;
  const unseen = runs.filter(({ awaitsRules }) => awaitsRules);
  if (unseen.some(({ stopRequested }) => stopRequested)) return needs("It was stopped.", step("show", id));
  return unseen.length === 0 && course?.halt
    ? needs(course.halt.message, course.halt.next ?? step("show", id))
    : undefined;
}

function whileWaiting(store: Store, subject: Subject): Standing | undefined {
  const { task, runs, isOrphaned } = subject;
  const waits = nextRun(runs) || findWait(store, task.id)?.cause;
  if (!waits && !runs.some(({ awaitsRules }) => awaitsRules)) return undefined;
  const lack = isOrphaned && lackOfVariables(store, subject);
  if (lack) return needs(lack, null);
  return waits ? { state: "waiting", reason: whyWaiting(store, task, runs) } : { state: "working" };
}

function lackOfVariables(store: Store, { task, runs }: Subject): string | undefined {
  const next = nextRun(runs);
  if (next) return hasVariablesOf(next) ? undefined : describeOtherVariables(next);
  const variables = findWait(store, task.id)?.variables ?? task.course?.variables;
  return variables ? whyUnwatched(store, variables) : undefined;
}

function atRest(store: Store, { member, task, runs }: Subject): Standing {
  const { id, course, evidence } = task;
  const { latest, unsent } = editingRuns(runs);
  const pullRequest = evidence.delivery?.pullRequest;
  if (!latest) return needs("It has not been started.", step("start", id));
  if (pullRequest && !isOpen(pullRequest)) return needs("Its pull request has ended without its work.", step("pr", id));
  if (pullRequest && member.deliver === "merge" && tasksWaitingFor(store, id).length > 0)
    return needs("Other tasks wait for the merge of its pull request.", step("pr", id, { follow: true }));
  if (pullRequest) return { state: "delivered" };
  const hasPassed = unsent.length === 0 && course?.restedAfter === stepsAmong(runs).at(-1)?.id;
  if (hasPassed && member.deliver === "none") return { state: "ready" };
  return needs("It was stopped, or was delivered in another way than its batch says.", step("show", id));
}

function needs(reason: string, next: Step | null): Standing {
  return { state: "needs-you", reason, next };
}
