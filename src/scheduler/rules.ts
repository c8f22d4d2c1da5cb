import { ignore, logError, redactLogWith } from "../diagnostics/log.ts";
import { isAbort, toProblem } from "../model/error.ts";
import { hasVariablesOf } from "../runs/admission.ts";
import { dispatch } from "../runs/dispatch.ts";
import { notifyOfEnd } from "../runs/notify.ts";
import { whyNoDispatch } from "../runs/placement.ts";
import type { Claim } from "../runs/queue.ts";
import { variablesNow } from "../runs/variables.ts";
import { touchBatch } from "../store/batches.ts";
import { exclusively } from "../store/lock.ts";
import { rulesLock } from "../store/paths.ts";
import type { RunRecord } from "../store/runs.ts";
import { findRun, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { addWarnings, getTask } from "../store/tasks.ts";
import type { PlannedRun } from "../tasks/enqueue.ts";
import { enqueue, type RunPlan } from "../tasks/enqueue.ts";
import { redactorOf } from "../tasks/history.ts";
import type { Ended, Rule } from "./rule.ts";
import { course } from "./rules/course.ts";
import { dependencies } from "./rules/dependencies.ts";
import { fix } from "./rules/fix.ts";
import { afterPlan } from "./rules/plan.ts";
import { speakers } from "./rules/speakers.ts";
import { afterUpdate } from "./rules/update.ts";

/** A run gets the first that is due. */
const RULES: Rule[] = [dependencies, afterPlan, course, fix, afterUpdate, speakers];

/** Marks the run as seen, unless a rule is due. Call it inside a transaction. */
export function dismissUnlessDue(store: Store, runId: string): void {
  if (!dueFor(store, runId)) markSeen(store, runId, true);
}

/** `isEnd` says that nothing follows it, and `failure` why something that should have does not. */
function markSeen(store: Store, runId: string, isEnd: boolean, failure?: string): void {
  const run = findRun(store, runId);
  if (!run?.awaitsRules) return;
  updateRun(store, runId, { awaitsRules: 0 });
  touchBatch(store, getTask(store, run.taskId).batch);
  if (isEnd) notifyOfEnd(store, run, failure);
}

/**
 * Queues what follows a run, and marks the run as seen, in one transaction: so a kill neither loses nor repeats it.
 * `isOwn` says that this process has just made or ended the run. Returns why the rule failed, if it did.
 */
export async function applyRule(store: Store, runId: string, isOwn: boolean): Promise<unknown> {
  const due = dueFor(store, runId);
  if (!due) return store.write(() => dismissUnlessDue(store, runId));
  if (due.rule.needsVariables && !isOwn && !hasTasksVariables(due.ended)) return undefined;
  // Planning may probe an agent, so others leave it to the process that has begun.
  const planning = exclusively(
    rulesLock(store),
    () => planNext(store, runId, isOwn),
    isOwn ? undefined : AbortSignal.abort(),
  );
  const { claims = [], failure } =
    (await planning.catch((error: unknown) => (isAbort(error) ? undefined : Promise.reject(error)))) ?? {};
  await dispatch(store, claims).catch(ignore("a failure is stored with its own run"));
  return failure;
}

async function planNext(store: Store, runId: string, isOwn: boolean): Promise<{ claims: Claim[]; failure?: unknown }> {
  const due = dueFor(store, runId);
  const apply = (plan: RunPlan, failure?: string): Claim[] =>
    enqueue(store, () => {
      const planned = due && dueFor(store, runId)?.rule === due.rule ? plan() : [];
      markSeen(store, runId, planned.length === 0, failure);
      return planned;
    });
  if (!due) return { claims: apply(() => []) };
  const { rule, ended } = due;
  try {
    const plan = await rule.plan(ended, { kind: "rule", name: rule.name });
    return { claims: apply(isOwn ? plan : () => plan().map((planned) => inTasksShell(ended, planned))) };
  } catch (failure) {
    const { code, message } = toProblem(failure);
    // The rule stays due, for when there is room.
    if (code === "storage-failed") throw failure;
    const redactor = redactorOf(store, ended.task.id);
    redactLogWith("rule", redactor);
    logError(`the rule ${rule.name}`, failure);
    apply(() => {
      addWarnings(store, ended.task.id, [redactor.text(message)]);
      return [];
    }, redactor.text(message));
    return { claims: [], failure };
  }
}

function dueFor(store: Store, runId: string): { rule: Rule; ended: Ended } | undefined {
  return store.read(() => {
    const run = findRun(store, runId);
    if (!run?.awaitsRules) return undefined;
    const ended = { store, run, task: getTask(store, run.taskId) };
    const rule = RULES.find(({ isDue }) => isDue(ended));
    return rule && { rule, ended };
  });
}

/** A turn must not start with another shell's account. A remote one has its worker's, and needs only the board. */
function hasTasksVariables(ended: Ended): boolean {
  const { store, task } = ended;
  if (task.remote) return !whyNoDispatch(store);
  // Its last turn may be another runtime's than the next.
  if (task.course?.variables) return task.course.variables.mark === variablesNow(store).mark;
  const turn = lastTurn(ended);
  return !turn || hasVariablesOf(turn);
}

/** A turn that another process plans still gets the PATH and the toolchains of the shell that began the work. */
function inTasksShell(ended: Ended, planned: PlannedRun): PlannedRun {
  const { admission } = planned.run;
  const base = lastTurn(ended)?.admission?.base;
  return admission && base ? { ...planned, run: { ...planned.run, admission: { ...admission, base } } } : planned;
}

function lastTurn({ store, task }: Ended): RunRecord | undefined {
  return runsOf(store, task.id).findLast(({ admission }) => admission);
}
