import { secretsInWork } from "../evidence/secret-places.ts";
import { requirePresent } from "../evidence/tree.ts";
import type { Worktree } from "../git/worktree.ts";
import { includedSecrets } from "../layers/included.ts";
import type { Actor } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { Entry, EventKind } from "../model/event.ts";
import type { Checkpoint, Delivery } from "../model/evidence.ts";
import type { Carried } from "../model/job.ts";
import { step } from "../model/step.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { secretsInFiles } from "../runtimes/file-secrets.ts";
import { type Redactor, withoutPlaceholders } from "../secrets/redactor.ts";
import { appendEvents, readPayloads } from "../store/events.ts";
import { planOf } from "../store/requests.ts";
import { isBusy, type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";

/** The latest editing run that has had its turn, and the follow-ups that have not. */
export function editingRuns(runs: RunRecord[]): { latest: RunRecord | undefined; unsent: RunRecord[] } {
  const edits = runs.filter(({ job }) => job.purpose === "edit");
  return {
    latest: edits.findLast(({ startedAt }) => startedAt !== null),
    unsent: edits.filter(({ startedAt }) => startedAt === null),
  };
}

export function requireIdle(store: Store, taskId: string): void {
  if (!isBusy(store, taskId)) return;
  const hint = "stop it, or wait for it.";
  throw new BelayError("task-busy", `Task ${taskId} has a run in progress.`, hint, { next: step("wait", taskId) });
}

/** Refuses a task whose worktree is gone or going. */
export function requireOpen(store: Store, taskId: string): void {
  const { removing, archived } = getTask(store, taskId);
  if (archived) {
    const message = `Task ${taskId} was merged, and its worktree has been reclaimed.`;
    throw new BelayError("task-archived", message, "start a new task.");
  }
  if (!removing) return;
  const hint = "if that was cut off, remove it again.";
  throw new BelayError("task-removed", `Task ${taskId} is being removed.`, hint, { next: step("rm", taskId) });
}

/** The worktree of a task that has nothing else to do. */
export function idleWorktree(store: Store, task: TaskRecord): Worktree {
  requireIdle(store, task.id);
  return worktreeOf(store, task);
}

export function worktreeOf(store: Store, { id, worktree }: TaskRecord): Worktree {
  requireOpen(store, id);
  if (!worktree)
    throw new BelayError("not-started", `Task ${id} has not started.`, "start it.", { next: step("start", id) });
  requirePresent(worktree, id);
  return worktree;
}

/** The payloads of one kind from all of a task's runs, oldest first. */
export function everyPayload<K extends EventKind>(store: Store, taskId: string, kind: K): Entry<K>["payload"][] {
  return runsOf(store, taskId).flatMap(({ id }) => readPayloads(store, id, kind));
}

/** Every state that the task's deliveries have had, oldest first. */
export function deliveriesOf(store: Store, taskId: string): Delivery[] {
  return everyPayload(store, taskId, "delivery.updated");
}

/** Whether the task has changed what setup runs, where setup gets a registry's credentials. */
export function altersSetup(store: Store, taskId: string): boolean {
  return everyPayload(store, taskId, "setup.altered").length > 0;
}

/** Journals who changed a setting of the task. Before its first run it has no journal. Call it inside a transaction. */
export function recordChange(store: Store, taskId: string, what: string, actor: Actor): void {
  const last = runsOf(store, taskId).findLast(({ startedAt }) => startedAt !== null);
  if (last) appendEvents(store, last, [{ kind: "task.changed", payload: { what, actor } }]);
}

/** What the person asked for, in order, fit to be passed on to another agent. */
export function requestsMade(store: Store, taskId: string): string[] {
  const asked = [...getTask(store, taskId).inherited];
  /** Where the prompts begin whose plan is not decided yet. */
  let planned: number | undefined;
  for (const run of runsOf(store, taskId)) {
    const { id, job, prompt, promptSent } = run;
    if (job.purpose !== "edit" || !promptSent) continue;
    planned = job.plan ? (planned ?? asked.length) : undefined;
    const isByPlan = job.actor?.kind === "rule" && job.actor.name === "plan";
    if (job.fix === 0 && prompt && !isByPlan) asked.push(prompt);
    asked.push(...readPayloads(store, id, "steer.sent").map((steer) => steer.prompt));
    const { status, plan, resolution } = (job.plan && planOf(store, run)) || {};
    if (status === "approved") asked.push(`The user approved this plan:\n\n${plan}`);
    if (status === "rejected" && !resolution?.reason) asked.length = planned ?? asked.length;
  }
  return [...new Set(asked)].map(withoutPlaceholders);
}

/** Knows the secrets of the task's runtime, and of the files that it was given. */
export function redactorOf(store: Store, taskId: string): Redactor {
  return redactorOfRuns(runsOf(store, taskId), getTask(store, taskId).worktree);
}

/** The same, for the task's files. It also knows the secrets that runs from other shells have left in them. */
export async function redactorOfWork(store: Store, { id, worktree }: TaskRecord): Promise<Redactor> {
  const redactor = redactorOf(store, id);
  if (worktree) redactor.learn(await secretsInWork(worktree));
  return redactor;
}

export function redactorOfRuns(runs: RunRecord[], worktree: Worktree | null): Redactor {
  const { manifest, worker } = editingRuns(runs).latest ?? {};
  const launcher = manifest?.launcher;
  const redactor = redactorFor(launcher?.environment);
  if (worktree)
    redactor.learn([...includedSecrets(worktree), ...(launcher && !worker ? secretsInFiles(launcher) : [])]);
  return redactor;
}

/** The merge that releases the tasks which wait for this one. One into another branch than its target does not. */
export function mergeOf({ target, evidence: { delivery } }: TaskRecord): Delivery | undefined {
  return delivery?.state === "merged" && (target === null || delivery.branch === target) ? delivery : undefined;
}

/** The run with this id or prefix, which must have left files. */
export function runWithFiles(
  runs: RunRecord[],
  taskId: string,
  prefix: string,
): RunRecord & { checkpoint: Checkpoint } {
  const [run, ...others] = runs.filter((each) => prefix && each.id.startsWith(prefix.toLowerCase()));
  if (run?.checkpoint && others.length === 0) return run as RunRecord & { checkpoint: Checkpoint };
  const fault = others.length > 0 ? "several runs" : run ? "no files from the run" : "no run";
  throw new BelayError("unknown-run", `Task ${taskId} has ${fault} "${prefix}".`, "look at its runs.", {
    next: step("show", taskId),
  });
}

/** A turn is stored with what it carries from the pull request, so no crash can leave one without the other. */
export function carriedBy(runs: RunRecord[]): Carried {
  const counted = runs.filter(({ superseded, promptSent }) => promptSent || !superseded);
  const all = counted.flatMap(({ job }) => (job.purpose === "edit" && job.carries) || []);
  return { checks: all.flatMap(({ checks }) => checks), comments: all.flatMap(({ comments }) => comments) };
}
