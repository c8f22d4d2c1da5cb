import { kindOf, PRIVATE_KINDS, valuesOf, variablesIn } from "../environment/table.ts";
import { digest } from "../model/digest.ts";
import type { LaunchManifest } from "../model/manifest.ts";
import { BASE_VARIABLES, pickVariables } from "../process/environment.ts";
import { isHeld } from "../store/holds.ts";
import { countLiveAgents, findRun, liveRunOf, queuedRuns, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";

/** Enough to tell two environments apart, and too little to confirm a guess at a secret. */
export const MARK_DIGITS = 4;

export function admissionOf(manifest: LaunchManifest, limit: number): RunRecord["admission"] {
  const names = Object.keys({ ...passedValues(manifest), ...valuesOf(variablesIn(process.env, PRIVATE_KINDS)) });
  return {
    limit,
    names,
    variables: markOfVariables(manifest),
    toolchains: markOfToolchains(manifest),
    base: keptVariables(),
  };
}

export function keptVariables(): Record<string, string> {
  return pickVariables(process.env, Object.keys(process.env).filter(isKept));
}

/** This process's environment, with the basics of another shell. */
export function withBase(base: Record<string, string>, isReplaced = isKept): NodeJS.ProcessEnv {
  const replaced = Object.keys(process.env).filter(isReplaced);
  return { ...process.env, ...Object.fromEntries(replaced.map((name) => [name, undefined])), ...base };
}

/** The same, for the shell that queued the run. The first release kept fewer of its variables. */
export function environmentFor(store: Store, run: RunRecord | undefined): NodeJS.ProcessEnv {
  if (!run?.admission) {
    const asked = run?.job.actor?.kind === "rule" && getTask(store, run.taskId).course?.variables;
    return asked ? withBase(asked.base) : process.env;
  }
  const { base, toolchains } = run.admission;
  return withBase(base, toolchains ? isKept : (name) => BASE_VARIABLES.includes(name));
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
function markOfVariables(manifest: LaunchManifest): string {
  return digest({ runId: manifest.runId, values: passedValues(manifest) }).slice(-MARK_DIGITS);
}

function passedValues({ launcher: { environment } }: LaunchManifest): Record<string, string> {
  const names = [...environment.names.filter((name) => !BASE_VARIABLES.includes(name)), ...environment.sensitive];
  return pickVariables(process.env, names);
}

/** On this machine. A remote run starts when a worker takes it. */
export function mayStart(store: Store, { id, taskId, admission, remote }: RunRecord): boolean {
  if (remote || liveRunOf(store, taskId) || getTask(store, taskId).after.length > 0) return false;
  return (!admission || countLiveAgents(store) < admission.limit) && !isHeld(store, id);
}

/** As many of the queued runs as may start, of those whose variables this process has. It is known to have those of the task `own`. */
export function startable(store: Store, own?: string): RunRecord[] {
  const found: RunRecord[] = [];
  const queued = queuedRuns(store);
  let agents = queued.length > 0 ? countLiveAgents(store) : 0;
  for (const { id, taskId, limit } of queued) {
    const run = (limit === null || agents < limit) && !isHeld(store, id) && findRun(store, id);
    if (!run || !mayStart(store, run) || (taskId !== own && !hasVariablesOf(run))) continue;
    found.push(run);
    if (limit !== null) agents++;
  }
  return found;
}

export function hasVariablesOf({ manifest, admission }: RunRecord): boolean {
  if (!manifest) return true;
  const { variables, toolchains = markOfToolchains(manifest) } = admission ?? {};
  return variables === markOfVariables(manifest) && toolchains === markOfToolchains(manifest);
}
