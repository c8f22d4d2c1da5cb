import type { Launcher, LaunchManifest, RuntimeManifest } from "../model/manifest.ts";
import { probeKey, probeRuntime } from "../runtimes/probe.ts";
import { findProbe, saveProbe } from "../store/probes.ts";
import type { Store } from "../store/store.ts";
import type { Probed } from "./manifest.ts";

interface Limits {
  startupMs: number;
  signal?: AbortSignal;
}

/** A probe costs as much as starting the agent, so one stands until the executable or its launch changes. */
export async function probeUnlessCached(store: Store, launcher: Launcher, limits: Limits): Promise<Probed> {
  const runtime = findProbe(store, probeKey(launcher));
  return runtime ? { launcher, runtime, freshProbe: false } : probeAfresh(store, launcher, limits);
}

export async function probeAfresh(store: Store, launcher: Launcher, limits: Limits): Promise<Probed> {
  const key = probeKey(launcher);
  const runtime = await probeRuntime(launcher, { home: store.home, ...limits });
  saveProbe(store, key, runtime);
  return { launcher, runtime, freshProbe: true };
}

export async function reprobe(
  store: Store,
  { launcher, settings }: LaunchManifest,
  signal: AbortSignal,
): Promise<RuntimeManifest> {
  return (await probeAfresh(store, launcher, { startupMs: settings.timeouts.startup, signal })).runtime;
}
