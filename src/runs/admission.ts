import { digest } from "../model/digest.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import { BASE_VARIABLES, pickVariables } from "../process/environment.ts";
import { countLiveAgents, liveRunOf, queuedRuns, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";

/** Enough to tell two environments apart, and too little to confirm a guess at a secret. */
const MARK_DIGITS = 4;

export function admissionOf(manifest: LaunchManifest, limit: number): RunRecord["admission"] {
  return { limit, variables: markOfVariables(manifest), base: pickVariables(process.env, BASE_VARIABLES) };
}

/** This process's environment, with the basics of the shell that queued the run. */
export function environmentFor(run: RunRecord | undefined): NodeJS.ProcessEnv {
  const base = run?.admission?.base;
  return { ...process.env, ...(base && Object.fromEntries(BASE_VARIABLES.map((name) => [name, base[name]]))) };
}

/** Of this process's values for what the run would pass on. A run must not start with another shell's account. */
function markOfVariables({ runId, launcher: { environment } }: LaunchManifest): string {
  const names = [...environment.names.filter((name) => !BASE_VARIABLES.includes(name)), ...environment.sensitive];
  return digest({ runId, values: pickVariables(process.env, names) }).slice(-MARK_DIGITS);
}

/** On this machine. A remote run starts when a worker takes it. */
export function mayStart(store: Store, { taskId, admission, remote }: RunRecord): boolean {
  if (remote || liveRunOf(store, taskId) || getTask(store, taskId).after.length > 0) return false;
  return !admission || countLiveAgents(store) < admission.limit;
}

/** Each task's next run, where it may start and this process has its variables. Those of `own` it always has. */
export function startable(store: Store, own?: string): RunRecord[] {
  const queued = queuedRuns(store);
  return queued
    .filter((run) => queued.find(({ taskId }) => taskId === run.taskId) === run && mayStart(store, run))
    .filter((run) => run.taskId === own || hasVariablesOf(run));
}

export function hasVariablesOf({ manifest, admission }: RunRecord): boolean {
  return !manifest || admission?.variables === markOfVariables(manifest);
}
