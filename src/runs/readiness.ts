import { type HomeSettings, readHomeSettings } from "../config/home-settings.ts";
import { toProblem } from "../model/error.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import { whyNoDesign } from "../runtimes/design.ts";
import { chooseRuntime, knownRuntimes, launcherFor, type Runtime } from "../runtimes/discovery.ts";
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
  const { id, tier, unasked, onReject } = profile;
  const known = { id, name: shortName(id), tier, executable, unasked, approvals: describePresets(onReject) };
  try {
    const launcher = launcherFor(runtime, settings, {});
    const ready = await proveReady(launcher, { home: store.home, startupMs: settings.timeouts.startup });
    saveProbe(store, probeKey(launcher), ready.manifest);
    const design = (ready.models.length > 0 ? ready.models : [{ id: null, images: true }]).map(({ id, images }) => ({
      model: id,
      refusal: whyNoDesign(settings, ready.manifest, id, images)?.message ?? null,
    }));
    return { ...known, status: "ready", problem: null, ...ready, design };
  } catch (cause) {
    const problem = toProblem(cause);
    const status = !executable ? "missing" : problem.code === "runtime-unsupported" ? "unsupported" : "found";
    return { ...known, status, problem, manifest: null, models: [], controls: [], design: [] };
  }
}

function describePresets(onReject: string): RuntimeReport["approvals"] {
  return {
    ask: `puts each request to you; a rejection ${onReject}`,
    edits: "allows edits inside the worktree, and puts the rest to you",
    all: `allows each request, but rejects what policy forbids, which ${onReject}`,
    deny: `rejects each request, which ${onReject}`,
  };
}
