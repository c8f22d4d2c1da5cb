import { readHomeSettings } from "../config/home-settings.ts";
import type { Operation, SessionOperation, TaskSettings } from "../model/manifest.ts";
import type { AgentChoice } from "../model/options.ts";
import { type Probed, requireOperation } from "../runs/manifest.ts";
import { holderOf, workerGone } from "../runs/placement.ts";
import { probeAfresh, probeUnlessCached } from "../runs/probe-cache.ts";
import { chooseRuntime, launcherFor } from "../runtimes/discovery.ts";
import { appendEvents } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { isPresent } from "../store/workers.ts";
import { requireCluster } from "./cluster.ts";
import { editingRuns } from "./history.ts";
import { type RemoteRuntime, remoteRuntime } from "./remote-runtime.ts";
import { currentSettings } from "./settings.ts";

/** The runtime that is to take a turn. */
export type ChosenRuntime = Probed | RemoteRuntime;

interface Choice {
  runtime?: string | undefined;
  readOnly?: boolean;
}

/** The task's own runtime or another, where the task's agents run. */
export async function runtimeFor(
  store: Store,
  task: TaskRecord,
  needed: SessionOperation,
  signal?: AbortSignal,
  choice: Choice = {},
): Promise<ChosenRuntime> {
  if (!task.remote) return probeRuntimeOf(store, task, needed, signal, choice);
  requireCluster(store);
  const holder = needed === "create" ? undefined : holderOf(store, task, runsOf(store, task.id));
  if (holder && !isPresent(holder)) throw workerGone(task, holder);
  const { runtime: name = task.runtime, readOnly = false } = choice;
  return remoteRuntime(store, readHomeSettings(store.home), {
    name,
    readOnly,
    listed: currentSettings(store, task).env,
    holder,
  });
}

/** The same, as it is installed on this machine now. */
export async function probeRuntimeOf(
  store: Store,
  task: TaskRecord,
  needed: Operation,
  signal?: AbortSignal,
  { runtime = task.runtime, readOnly = false }: Choice = {},
): Promise<Probed> {
  const home = readHomeSettings(store.home);
  const launcher = launcherFor(chooseRuntime(home, runtime), home, {
    repository: task.repository.path,
    listed: currentSettings(store, task).env,
    readOnlyTurn: readOnly ? { sandboxed: task.settings.sandbox !== null } : undefined,
  });
  const limits = { startupMs: task.settings.timeouts.startup, signal };
  const probed = await probeUnlessCached(store, launcher, limits);
  // A refusal launches nothing that could show the cache to be wrong, so it rests on a fresh probe.
  const doubtful = !probed.freshProbe && probed.runtime.operations[needed] === "unsupported";
  return doubtful ? probeAfresh(store, launcher, limits) : probed;
}

/** Refuses an operation that the runtime lacks, and keeps the refusal as evidence. */
export function requireSupport(store: Store, task: TaskRecord, { runtime }: ChosenRuntime, operation: Operation): void {
  // Then the worker that takes the turn refuses it.
  if (!runtime) return;
  const { latest } = editingRuns(runsOf(store, task.id));
  if (latest && runtime.operations[operation] === "unsupported") {
    const payload = { operation, capabilityDigest: runtime.capabilityDigest };
    store.commit(() => appendEvents(store, latest, [{ kind: "operation.unsupported", payload }]));
  }
  requireOperation(runtime, operation);
}

/** A model or a control means something only to the runtime that it was chosen for. */
export function settingsOn(
  { runtime, settings }: TaskRecord,
  { launcher }: ChosenRuntime,
  choice: AgentChoice,
): TaskSettings {
  const kept = launcher.runtime === runtime ? settings : { ...settings, model: null, effort: null, controls: {} };
  return { ...kept, model: choice.model ?? kept.model, effort: choice.effort ?? (choice.model ? null : kept.effort) };
}
