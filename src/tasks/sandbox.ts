import { type HomeSettings, openedFor, readHomeSettings, resolveSettingsPath } from "../config/home-settings.ts";
import type { Repository } from "../git/repository.ts";
import { BelayError, type Health, toProblem } from "../model/error.ts";
import type { Launcher, TaskSettings } from "../model/manifest.ts";
import type { SandboxPolicy, SandboxSettings } from "../model/sandbox.ts";
import { isConfined } from "../model/sandbox.ts";
import { type ApprovalPreset, allowsUnasked, type SandboxMode } from "../model/task.ts";
import { proveConfinable } from "../runs/confinable.ts";
import { agentPolicy } from "../runs/manifest.ts";
import { chooseRuntime, launcherFor } from "../runtimes/discovery.ts";
import { knownStatePaths } from "../runtimes/needs.ts";
import { compilePolicy } from "../sandbox/policy.ts";
import { ownFolders } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { warnOfWithheld } from "../tools/catalog.ts";

type Wanted = Omit<SandboxSettings, "attestation">;

interface Choice {
  mode: SandboxMode;
  approvals: ApprovalPreset | undefined;
  wanted: Wanted;
  policy: SandboxPolicy;
  limitMs: number;
}

/** What the user's settings ask of a sandbox in one repository. */
export function wantedSandbox(home: HomeSettings, repository: string): Wanted {
  const { readPaths, writePaths } = openedFor(home, repository);
  const resolved = (paths: string[]): string[] => paths.map((path) => resolveSettingsPath(home, path));
  const keyFiles = resolved([home.board, home.cluster, home.cluster.api].flatMap(({ key }) => key ?? []));
  return {
    ...(keyFiles.length > 0 && { keyFiles }),
    network: home.sandbox.network,
    readPaths: resolved(readPaths),
    writePaths: resolved(writePaths),
    statePaths: [
      ...knownStatePaths(),
      ...resolved(Object.values(home.runtimes).flatMap(({ statePaths }) => statePaths)),
    ],
  };
}

/** Settles, for a task's whole life, whether it has a sandbox. */
export async function chooseSandbox(
  store: Store,
  { mode, approvals, wanted, policy, limitMs }: Choice,
): Promise<{ sandbox: SandboxSettings | null; warnings: string[] }> {
  if (approvals === "auto" && (mode === "off" || !isConfined(wanted))) {
    const message = "The preset `auto` allows what a sandbox contains, and this task would have no network of its own.";
    const lack = mode === "off" ? "The preset `auto` needs a sandbox, which is off." : message;
    throw new BelayError("sandbox-unavailable", lack, "choose another preset.", { option: "approvals" });
  }
  if (mode === "off") return { sandbox: null, warnings: [] };
  try {
    const sandbox = { ...wanted, attestation: await proveConfinable(store, policy, limitMs) };
    const shared = "The sandbox shares this machine's network, so the agent can reach its local services.";
    return { sandbox, warnings: wanted.network === "host" ? [shared] : [] };
  } catch (error) {
    const { code, message, hint } = toProblem(error);
    if (code !== "sandbox-failed") throw error;
    if (mode === "auto" && !(approvals && allowsUnasked(approvals)))
      return {
        sandbox: null,
        warnings: [`${message} The task runs unconfined, with your rights. To confine it, ${hint}`],
      };
    const need = mode === "required" ? "A sandbox is required." : `The preset \`${approvals}\` needs a sandbox.`;
    throw new BelayError(
      "sandbox-unavailable",
      `${need} ${message}`,
      `${hint} Or give the agent your rights, with the sandbox \`off\`.`,
      { option: "sandbox" },
    );
  }
}

interface Agent extends Pick<Choice, "mode" | "approvals" | "wanted"> {
  home: HomeSettings;
  repository: Repository;
  runtime: string | undefined;
  asked: Omit<TaskSettings, "approvals" | "sandbox">;
  readOnly: boolean;
}

/** Completes a task's settings for an agent on this machine, and says how that agent is started. */
export async function confineAgent(
  store: Store,
  { home, repository, asked, mode, wanted, readOnly, ...chosen }: Agent,
): Promise<{ settings: TaskSettings; launcher: Launcher; warnings: string[] }> {
  const runtime = chooseRuntime(home, chosen.runtime);
  const approvals = readOnly ? "deny" : chosen.approvals;
  const use = { repository: repository.path, listed: asked.env };
  const editing = launcherFor(runtime, home, use);
  const policy = agentPolicy(
    { own: ownFolders(store.home), repository, launcher: editing },
    { ...asked, sandbox: wanted },
  );
  const limitMs = asked.timeouts.startup;
  const { sandbox, warnings } = await chooseSandbox(store, { mode, approvals, wanted, policy, limitMs });
  const readOnlyTurn = { sandboxed: sandbox !== null };
  const launcher = readOnly ? launcherFor(runtime, home, { ...use, readOnlyTurn }) : editing;
  const settings = { ...asked, sandbox, approvals: approvals ?? defaultPreset(sandbox) };
  return { settings, launcher, warnings: [...warnings, ...warnOfWithheld(launcher)] };
}

export function defaultPreset(sandbox: SandboxSettings | null): ApprovalPreset {
  return isConfined(sandbox) ? "auto" : "ask";
}

/** Whether new tasks will be confined on this machine. */
export async function examineSandbox(store: Store): Promise<Health> {
  const home = readHomeSettings(store.home);
  const { mode, network, allowHosts } = home.sandbox;
  if (mode === "off")
    return {
      status: "warning",
      message: "It is off, so agents run with your rights.",
      hint: "set `sandbox.mode: auto`.",
    };
  const policy = compilePolicy({ own: ownFolders(store.home), settings: wantedSandbox(home, ""), allowHosts });
  try {
    const { mechanism, proofs, overlays } = await proveConfinable(store, policy, home.timeouts.startup);
    const message = `${mechanism}, with the ${network} network: ${proofs.join(", ")}`;
    if (network === "host") return { status: "warning", message, hint: "agents can reach this machine's services." };
    const copies = "dependencies are copied for each task. Bubblewrap 0.11 can share them, unless this is a container.";
    return { status: "ok", message, hint: overlays || mechanism !== "bubblewrap" ? null : copies };
  } catch (error) {
    const { message, hint } = toProblem(error);
    if (mode === "required") return { status: "problem", message, hint };
    return { status: "warning", message: `${message} Agents run unconfined.`, hint };
  }
}
