import { realpathSync, statSync } from "node:fs";
import { digest, sealed } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import type { Launcher, RuntimeManifest } from "../model/manifest.ts";
import { VERSION } from "../model/version.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { AgentHost, Control, Handshake } from "./adapter.ts";
import { Agent } from "./agent.ts";
import { redactorFor } from "./environment.ts";
import { openProbeFolder } from "./probe-folder.ts";
import { notSignedIn } from "./profile.ts";

export interface ProbeOptions {
  home: string;
  startupMs: number;
  signal?: AbortSignal;
}

const DEAF_HOST: AgentHost = { emit() {}, ready: async () => {}, ask: async () => ({ type: "cancelled" }) };

/** Changes whenever a cached manifest may no longer describe what would start. */
export function probeKey(launcher: Launcher): string {
  const file = realpathSync(launcher.executable);
  const { ino, size, mtimeMs, ctimeMs } = statSync(file);
  return digest({ launcher, file, ino, size, mtimeMs, ctimeMs, belay: VERSION });
}

export function describeRuntime(launcher: Launcher, handshake: Handshake, redactor: Redactor): RuntimeManifest {
  const shown = redactor.data(handshake);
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

/** Proves that a run could start: a session opens, and somebody is signed in. Throws the reason if not. */
export function proveReady(
  launcher: Launcher,
  options: ProbeOptions,
): Promise<{ manifest: RuntimeManifest; controls: Control[] }> {
  return withProbe(launcher, options, async (agent, manifest, cwd) => {
    await agent.openSession({ operation: "create", sessionId: null, cwd });
    const signedIn = await agent.connection.isSignedIn();
    await agent.finish();
    if (!signedIn) throw notSignedIn(agent.profile);
    return { manifest, controls: agent.connection.controls() };
  });
}

async function withProbe<T>(
  launcher: Launcher,
  { home, startupMs, signal = new AbortController().signal }: ProbeOptions,
  body: (agent: Agent, manifest: RuntimeManifest, cwd: string) => Promise<T>,
): Promise<T> {
  const folder = await openProbeFolder(home);
  const { cwd, tree } = folder;
  const redactor = redactorFor(launcher.environment);
  const agent = new Agent({ launcher, cwd, tree, redactor, host: DEAF_HOST, startupMs, signal });
  try {
    return await body(agent, describeRuntime(launcher, await agent.handshake(), redactor), cwd);
  } catch (error) {
    // It may quote the agent.
    throw error instanceof BelayError ? new BelayError(error.code, redactor.text(error.message), error.hint) : error;
  } finally {
    await agent.end();
    await folder.remove();
  }
}
