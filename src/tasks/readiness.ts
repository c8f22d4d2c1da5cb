import { type HomeSettings, openedFor, readHomeSettings } from "../config/home-settings.ts";
import { ignore } from "../diagnostics/log.ts";
import { locateRepository, type Repository } from "../git/repository.ts";
import { type Actor, isKeptConfined } from "../model/actor.ts";
import { toProblem } from "../model/error.ts";
import type { RuntimeReport } from "../model/runtime-report.ts";
import { whyNoDesign } from "../runtimes/design.ts";
import { chooseRuntime, knownRuntimes, launcherFor, type Runtime } from "../runtimes/discovery.ts";
import { probeKey, proveReady } from "../runtimes/probe.ts";
import { shortName } from "../runtimes/registry.ts";
import { saveProbe } from "../store/probes.ts";
import type { Store } from "../store/store.ts";
import { rehearsalFor } from "./rehearsal.ts";

/**
 * Takes each runtime, or the named one, through every step of a turn but the prompt. If `folder` is in a repository,
 * that happens with the repository's sandbox and variables.
 */
export async function reportRuntimes(
  store: Store,
  name?: string,
  folder?: string,
  actor?: Actor,
): Promise<RuntimeReport[]> {
  const home = readHomeSettings(store.home);
  const settings: HomeSettings =
    actor && isKeptConfined(actor) ? { ...home, sandbox: { ...home.sandbox, mode: "required" } } : home;
  const runtimes = name === undefined ? knownRuntimes(settings) : [chooseRuntime(settings, name)];
  const location =
    folder === undefined
      ? undefined
      : await locateRepository(folder).catch(ignore("the folder need not be in a repository"));
  return Promise.all(runtimes.map((runtime) => report(store, settings, runtime, location?.repository)));
}

async function report(
  store: Store,
  settings: HomeSettings,
  runtime: Runtime,
  repository: Repository | undefined,
): Promise<RuntimeReport> {
  const { profile, executable } = runtime;
  const { id, tier, unasked, onReject } = profile;
  const known = { id, name: shortName(id), tier, executable, unasked, approvals: describePresets(onReject) };
  const listed = openedFor(settings, repository?.path ?? "").env;
  try {
    const launcher = launcherFor(runtime, settings, { repository: repository?.path, listed });
    const confine = await rehearsalFor(store, settings, launcher, repository);
    const ready = await proveReady(launcher, { home: store.home, startupMs: settings.timeouts.startup, confine });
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
    auto: "allows what the sandbox contains, and puts what would leave it to you",
    ask: `puts each request to you; a rejection ${onReject}`,
    edits: "allows edits inside the worktree, and puts the rest to you",
    all: `allows each request, but rejects what policy forbids, which ${onReject}`,
    deny: `rejects each request, which ${onReject}`,
  };
}
