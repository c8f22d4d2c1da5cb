import { realpathSync, statSync } from "node:fs";
import { redactLogWith } from "../diagnostics/log.ts";
import { during } from "../diagnostics/progress.ts";
import type { Control, Model } from "../model/control.ts";
import { digest, sealed } from "../model/digest.ts";
import { BelayError, reworded } from "../model/error.ts";
import type { Launcher, RuntimeManifest } from "../model/manifest.ts";
import { VERSION } from "../model/version.ts";
import type { Starter } from "../process/tree.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { Handshake } from "./adapter.ts";
import { Agent, type AgentOptions } from "./agent.ts";
import { applyControls, offerControls } from "./controls.ts";
import { redactorFor } from "./environment.ts";
import { requireSupportedVersion, verifyIdentity } from "./identity.ts";
import { openProbeFolder, type ProbeFolder } from "./probe-folder.ts";
import { notSignedIn } from "./profile.ts";
import { shortName } from "./registry.ts";

/** Opens a sandbox around a probe's folder. */
export type Confine = (folder: ProbeFolder) => Promise<Starter & { close(): unknown }>;

export interface ProbeOptions {
  home: string;
  startupMs: number;
  signal?: AbortSignal;
  confine?: Confine | undefined;
}

const DEAF_HOST: AgentOptions["host"] = {
  emit() {},
  noteProgress() {},
  ready: async () => {},
  ask: async () => ({ type: "cancelled" }),
};

/** Changes whenever a cached manifest may no longer describe what would start. */
export function probeKey(launcher: Launcher): string {
  const file = realpathSync(launcher.executable);
  const { ino, size, mtimeMs, ctimeMs } = statSync(file);
  return digest({ launcher, file, ino, size, mtimeMs, ctimeMs, belay: VERSION });
}

export function describeRuntime(launcher: Launcher, handshake: Handshake, redactor: Redactor): RuntimeManifest {
  const shown = { ...redactor.data(handshake), capabilities: redactor.report(handshake.capabilities) };
  return sealed({
    schema: "provider-runtime-manifest/v1",
    runtime: launcher.runtime,
    adapter: launcher.adapter,
    ...shown,
    capabilityDigest: digest(shown.capabilities),
    probedAt: new Date().toISOString(),
  } as const);
}

/** Starts the agent only to negotiate the protocol. */
export function probeRuntime(launcher: Launcher, options: ProbeOptions): Promise<RuntimeManifest> {
  return withProbe(launcher, options, async (_agent, manifest) => manifest);
}

/** Proves that a run could start: somebody is signed in, and a session opens as a turn needs it. Throws the reason if not. */
export function proveReady(
  launcher: Launcher,
  options: ProbeOptions,
): Promise<{ manifest: RuntimeManifest; controls: Control[]; models: Model[] }> {
  return withProbe(launcher, options, async (agent, manifest, redactor) => {
    const { connection, profile } = agent;
    await agent.openSession({ operation: "create", sessionId: null, costSoFar: 0 });
    if (!(await agent.step("whether it is signed in", () => connection.isSignedIn()))) throw notSignedIn(profile);
    const models = (await agent.step("the request for its models", () => connection.models())).filter(
      ({ id }) => !redactor.finds(id),
    );
    const controls = offerControls(connection.controls(), profile, redactor);
    await applyControls(agent, { model: null, effort: null, controls: {} });
    await agent.attest();
    await agent.finish();
    return { manifest, ...redactor.data({ controls, models }) };
  });
}

type ProbeBody<T> = (agent: Agent, manifest: RuntimeManifest, redactor: Redactor) => Promise<T>;

function withProbe<T>(launcher: Launcher, options: ProbeOptions, body: ProbeBody<T>): Promise<T> {
  return during(`Probing ${shortName(launcher.runtime)}`, () => runProbe(launcher, options, body));
}

async function runProbe<T>(
  launcher: Launcher,
  { home, startupMs, signal = new AbortController().signal, confine }: ProbeOptions,
  body: ProbeBody<T>,
): Promise<T> {
  const folder = await openProbeFolder(home);
  const { cwd, scratch, processes } = folder;
  const redactor = redactorFor(launcher.environment);
  redactLogWith(launcher.runtime, redactor);
  let agent: Agent | undefined;
  let sandbox: Awaited<ReturnType<Confine>> | undefined;
  try {
    const version = await verifyIdentity(launcher, folder, startupMs);
    sandbox = await confine?.(folder);
    agent = await Agent.start({
      launcher,
      cwd,
      scratch,
      repository: null,
      approvals: "deny",
      sandboxed: sandbox !== undefined,
      starter: sandbox ?? processes,
      processes,
      redactor,
      host: DEAF_HOST,
      startupMs,
      signal,
    });
    const handshake = await agent.handshake();
    handshake.agent ??= version ? { name: agent.profile.command, version } : null;
    requireSupportedVersion(launcher, handshake.agent?.version);
    return await body(agent, describeRuntime(launcher, handshake, redactor), redactor);
  } catch (error) {
    // It may quote the agent.
    throw error instanceof BelayError ? reworded(error, redactor.text(error.message)) : error;
  } finally {
    await (agent ?? processes).end();
    sandbox?.close();
    await folder.remove();
  }
}
