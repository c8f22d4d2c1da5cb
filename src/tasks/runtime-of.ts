import { readHomeSettings } from "../config/home-settings.ts";
import type { Operation, TaskSettings } from "../model/manifest.ts";
import type { AgentChoice } from "../model/options.ts";
import { type Probed, requireOperation } from "../runs/manifest.ts";
import { probeAfresh, probeUnlessCached } from "../runs/probe-cache.ts";
import { chooseRuntime, launcherFor } from "../runtimes/discovery.ts";
import { appendEvents } from "../store/events.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { editingRuns } from "./history.ts";

/** The task's own runtime or another, as it is installed now. */
export async function probeRuntimeOf(
  store: Store,
  task: TaskRecord,
  needed: Operation,
  signal?: AbortSignal,
  { runtime = task.runtime, readOnly = false }: { runtime?: string | undefined; readOnly?: boolean } = {},
): Promise<Probed> {
  const home = readHomeSettings(store.home);
  const launcher = launcherFor(
    chooseRuntime(home, runtime),
    home,
    task.settings.env,
    readOnly ? { sandboxed: task.settings.sandbox !== null } : undefined,
  );
  const limits = { startupMs: task.settings.timeouts.startup, signal };
  const probed = await probeUnlessCached(store, launcher, limits);
  // A refusal launches nothing that could show the cache to be wrong, so it rests on a fresh probe.
  const doubtful = !probed.freshProbe && probed.runtime.operations[needed] === "unsupported";
  return doubtful ? probeAfresh(store, launcher, limits) : probed;
}

/** Refuses an operation that the runtime lacks, and keeps the refusal as evidence. */
export function requireSupport(store: Store, task: TaskRecord, { runtime }: Probed, operation: Operation): void {
  const { latest } = editingRuns(runsOf(store, task.id));
  if (latest && runtime.operations[operation] === "unsupported") {
    const payload = { operation, capabilityDigest: runtime.capabilityDigest };
    store.commit(() => appendEvents(store, latest, [{ kind: "operation.unsupported", payload }]));
  }
  requireOperation(runtime, operation);
}

/** A model or a control means something only to the runtime that it was chosen for. */
export function settingsOn({ runtime, settings }: TaskRecord, { launcher }: Probed, choice: AgentChoice): TaskSettings {
  const kept = launcher.runtime === runtime ? settings : { ...settings, model: null, effort: null, controls: {} };
  return { ...kept, model: choice.model ?? kept.model, effort: choice.effort ?? (choice.model ? null : kept.effort) };
}
