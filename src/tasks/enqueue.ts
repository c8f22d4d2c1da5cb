// The one way in which a run is queued and started, for a person or for a rule, here or on a worker.

import { ignore } from "../diagnostics/log.ts";
import type { Actor } from "../model/actor.ts";
import type { Entry } from "../model/event.ts";
import { newId } from "../model/id.ts";
import type { Work } from "../model/job.ts";
import type { Purpose } from "../model/task.ts";
import { dispatch } from "../runs/dispatch.ts";
import { runInline } from "../runs/inline.ts";
import { refuseSecretsIn } from "../runs/manifest.ts";
import { type Claim, claimNext, holdBack } from "../runs/queue.ts";
import { storeAttachment } from "../store/attachments.ts";
import { type HeldInput, holdInput } from "../store/held.ts";
import { insertRun, type NewRun, nudgeSupervisor } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, insertTask, type TaskRecord } from "../store/tasks.ts";
import type { Attached } from "./attachments.ts";
import { requireIdle, requireOpen } from "./history.ts";
import { currentSettings } from "./settings.ts";

const RUN_COMMANDS: Purpose[] = ["check", "merge", "pr", "preview", "shell"];

/** A run that is compiled and not yet stored. */
export interface PlannedRun {
  run: NewRun;
  /** A turn's prompt, as it was written. */
  input?: HeldInput;
  attached?: Attached[];
  /** Its task, if that is not stored yet either. */
  newTask?: TaskRecord;
}

/** It is called in the transaction that stores its runs, so what it reads of the store still holds. It may refuse. */
export type RunPlan = () => PlannedRun[];

/** Stores the runs, and claims those that may start now. The caller must dispatch each claim, or run it inline. */
export function enqueue(store: Store, plan: RunPlan): Claim[] {
  return store.commit(() => {
    const planned = plan();
    for (const each of planned) storeRun(store, each);
    return [...new Set(planned.map(({ run }) => run.taskId))].flatMap((taskId) => claimNext(store, taskId) ?? []);
  });
}

export async function startRuns(store: Store, plan: RunPlan): Promise<void> {
  await dispatch(store, enqueue(store, plan));
}

/** Stores a turn that waits until a person starts it. Call it inside a transaction. */
export function storeHeldBack(store: Store, planned: PlannedRun): void {
  storeRun(store, planned);
  holdBack(store, planned.run.taskId);
}

function storeRun(store: Store, { run, input, attached = [], newTask }: PlannedRun): void {
  if (newTask) insertTask(store, newTask);
  insertRun(store, run);
  if (input) holdInput(store, run, input);
  if (run.steer) nudgeSupervisor(store, run.taskId);
  for (const { content } of attached) storeAttachment(store, run.taskId, content);
}

/** A run without an agent. No limit on agents holds it back. */
export function planJob(store: Store, task: TaskRecord, work: Work, actor: Actor): PlannedRun {
  const settings = RUN_COMMANDS.includes(work.purpose) ? currentSettings(store, task) : undefined;
  if (settings) refuseSecretsIn(settings);
  const job = { ...work, actor, settings };
  return {
    run: { id: newId(12), taskId: task.id, job, admission: null, prompt: null, promptIsExact: 0, manifest: null },
  };
}

/** The same, for a task that must have nothing else to do. */
export function planOnlyJob(store: Store, taskId: string, work: Work, actor: Actor): RunPlan {
  return () => {
    requireIdle(store, taskId);
    requireOpen(store, taskId);
    return [planJob(store, getTask(store, taskId), work, actor)];
  };
}

/** For a job that this process does itself. */
export function claimJob(store: Store, taskId: string, work: Work, actor: Actor): Claim {
  const [claim] = enqueue(store, planOnlyJob(store, taskId, work, actor));
  if (!claim) throw new Error(`Task ${taskId} cannot start a run yet`);
  return claim;
}

/** A run that is nothing but one entry in the journal. */
export function recordAsRun(
  store: Store,
  taskId: string,
  { purpose, entry, actor }: { purpose: "accept" | "follow" | "change"; entry: Entry; actor: Actor },
): Promise<void> {
  return runInline(store, claimJob(store, taskId, { purpose }, actor), async (journal) => journal(entry));
}

/** For the runs of several tasks. One that cannot start fails by itself, and must not make the others look unstarted. */
export async function startEach(store: Store, plan: RunPlan): Promise<void> {
  await dispatch(store, enqueue(store, plan)).catch(ignore("a failure is stored with its own run"));
}
