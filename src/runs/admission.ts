import { kindOf, PRIVATE_KINDS, valuesOf, variablesIn } from "../environment/table.ts";
import { digest } from "../model/digest.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import { BASE_VARIABLES, pickVariables } from "../process/environment.ts";
import { countLiveAgents, liveMerges, liveRunOf, queuedRuns, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";

/** Enough to tell two environments apart, and too little to confirm a guess at a secret. */
export const MARK_DIGITS = 4;

export function admissionOf(manifest: LaunchManifest, limit: number): RunRecord["admission"] {
  const base = pickVariables(process.env, Object.keys(process.env).filter(isKept));
  return { limit, variables: markOfVariables(manifest), toolchains: markOfToolchains(manifest), base };
}

/** This process's environment, with the basics of the shell that queued the run. */
export function environmentFor(run: RunRecord | undefined): NodeJS.ProcessEnv {
  if (!run?.admission) return process.env;
  const { base, toolchains } = run.admission;
  const replaced = Object.keys(process.env).filter((name) =>
    toolchains ? isKept(name) : BASE_VARIABLES.includes(name),
  );
  return { ...process.env, ...Object.fromEntries(replaced.map((name) => [name, undefined])), ...base };
}

/** Whether the variable holds no secret, so that its value can be stored with the run. */
function isKept(name: string): boolean {
  const kind = kindOf(name);
  return kind ? !PRIVATE_KINDS.includes(kind) : BASE_VARIABLES.includes(name);
}

function markOfToolchains({ runId }: LaunchManifest): string {
  return digest({ runId, values: valuesOf(variablesIn(process.env, PRIVATE_KINDS)) }).slice(-MARK_DIGITS);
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

/** Merges into one repository land in the order of asking, so each checks what it lands. Returns the task to wait for. */
export function mergeAhead(store: Store, runId: string): string | undefined {
  const merges = liveMerges(store);
  const own = merges.find(({ id }) => id === runId);
  const first = merges.find(({ gitDir }) => gitDir === own?.gitDir);
  return first === own ? undefined : first?.taskId;
}

/** Each task's next run, where it may start and this process has its variables. It is known to have those of the task `own`. */
export function startable(store: Store, own?: string): RunRecord[] {
  const queued = queuedRuns(store);
  return queued
    .filter((run) => queued.find(({ taskId }) => taskId === run.taskId) === run && mayStart(store, run))
    .filter((run) => run.taskId === own || hasVariablesOf(run));
}

export function hasVariablesOf({ manifest, admission }: RunRecord): boolean {
  if (!manifest) return true;
  const { variables, toolchains = markOfToolchains(manifest) } = admission ?? {};
  return variables === markOfVariables(manifest) && toolchains === markOfToolchains(manifest);
}
