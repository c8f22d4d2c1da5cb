import { type HomeSettings, readHomeSettings } from "../config/home-settings.ts";
import { toProblem } from "../model/error.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import type { ControlCategory } from "../runtimes/adapter.ts";
import { chooseRuntime, knownRuntimes, launcherFor, type Runtime } from "../runtimes/discovery.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { probeKey, proveReady } from "../runtimes/probe.ts";
import { shortName } from "../runtimes/registry.ts";
import { saveProbe } from "../store/probes.ts";
import type { Store } from "../store/store.ts";

/** Tries each runtime, or the named one, as far as an open session. No prompt is sent. */
export function reportRuntimes(store: Store, name?: string): Promise<RuntimeReport[]> {
  const settings = readHomeSettings(store.home);
  const runtimes = name === undefined ? knownRuntimes(settings) : [chooseRuntime(settings, name)];
  return Promise.all(runtimes.map((runtime) => report(store, settings, runtime)));
}

async function report(store: Store, settings: HomeSettings, runtime: Runtime): Promise<RuntimeReport> {
  const { profile, executable } = runtime;
  const known = { id: profile.id, name: shortName(profile.id), tier: profile.tier, executable };
  try {
    const launcher = launcherFor(runtime, settings);
    const { manifest, controls } = await proveReady(launcher, {
      home: store.home,
      startupMs: settings.timeouts.startup,
    });
    saveProbe(store, probeKey(launcher), manifest);
    const redactor = redactorFor(launcher.environment);
    const choices = (category: ControlCategory): string[] =>
      controls.find((control) => control.category === category)?.choices.filter((choice) => !redactor.finds(choice)) ??
      [];
    return { ...known, status: "ready", problem: null, manifest, models: choices("model"), efforts: choices("effort") };
  } catch (error) {
    return {
      ...known,
      status: executable ? "found" : "missing",
      problem: toProblem(error),
      manifest: null,
      models: [],
      efforts: [],
    };
  }
}
