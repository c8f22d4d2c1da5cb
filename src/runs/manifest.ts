import type { Offer } from "../model/cluster.ts";
import { digest, sealed } from "../model/digest.ts";
import { BelayError } from "../model/error.ts";
import type {
  Attachment,
  EnvironmentContract,
  Launcher,
  LaunchManifest,
  Operation,
  RuntimeManifest,
  SessionOperation,
  TaskSettings,
} from "../model/manifest.ts";
import type { SandboxPolicy } from "../model/sandbox.ts";
import { isConfined } from "../model/sandbox.ts";
import { type ToolServer, wordsOf } from "../model/tool-server.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { Work } from "../runtimes/footprint.ts";
import { needsOf } from "../runtimes/needs.ts";
import { profileOf } from "../runtimes/registry.ts";
import { compilePolicy, type PolicyRequest } from "../sandbox/policy.ts";
import { ownFolders } from "../store/paths.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { routeServers } from "../tools/route.ts";

/** A runtime, and what is known of it. */
export interface Probed {
  launcher: Launcher;
  runtime: RuntimeManifest;
  freshProbe: boolean;
}

export interface LaunchRequest extends Probed {
  home: string;
  task: Pick<TaskRecord, "id" | "repository" | "branch" | "baseCommit" | "settings" | "warnings">;
  worktree: string;
  /** Where the session that it continues began, for a fork. */
  forkedIn?: string | undefined;
  runId: string;
  /** Redacted. */
  prompt: string;
  attachments: Attachment[];
  session: SessionOperation;
  resent: boolean;
  toolServers: ToolServer[];
}

/** Decides everything about a launch and does none of it, so that a refusal leaves nothing to undo. */
export function compileLaunchManifest(request: LaunchRequest): LaunchManifest {
  const { task, worktree, runId, prompt, attachments, launcher, runtime, freshProbe, session, resent } = request;
  const { settings } = task;
  requireOperation(runtime, session);
  if (attachments.some(({ mimeType }) => mimeType.startsWith("image/"))) requireOperation(runtime, "images");
  refuseSecretsIn(settings, launcher.environment, [...launcher.args, ...request.toolServers.flatMap(wordsOf)]);
  const { sandbox } = settings;
  const work = {
    repository: task.repository.path,
    folders: [worktree, ...(request.forkedIn ? [request.forkedIn] : [])],
  };
  const place = { own: ownFolders(request.home), repository: task.repository, launcher, work };
  return sealed({
    schema: "run-launch-manifest/v1",
    taskId: task.id,
    runId,
    prompt: describePrompt(prompt),
    attachments,
    workspace: { repository: task.repository.path, worktree, branch: task.branch, baseCommit: task.baseCommit },
    launcher,
    runtime,
    freshProbe,
    session,
    resent,
    toolServers: routeServers(request.toolServers, runtime),
    settings,
    sandbox: sandbox && { ...sandbox.attestation, policy: agentPolicy(place, { ...settings, sandbox }) },
    confined: isConfined(sandbox),
    warnings: task.warnings,
  } as const);
}

export function agentPolicy(
  { launcher, work, ...place }: Pick<PolicyRequest, "own" | "repository"> & { launcher: Launcher; work?: Work },
  { sandbox, allowHosts, env }: Pick<TaskSettings, "allowHosts" | "env"> & { sandbox: PolicyRequest["settings"] },
): SandboxPolicy {
  return compilePolicy({ ...place, settings: sandbox, allowHosts, needs: needsOf(launcher, env, work) });
}

export function describePrompt(prompt: string): LaunchManifest["prompt"] {
  return { digest: digest({ prompt }), bytes: Buffer.byteLength(prompt) };
}

/** The same launch with some of it changed, and a digest that covers that. */
export function amended(
  { digest: _earlier, ...manifest }: LaunchManifest,
  change: Partial<Omit<LaunchManifest, "digest">>,
): LaunchManifest {
  return sealed({ ...manifest, ...change });
}

/** The same launch, for a runtime that has been probed again. */
export function withFreshProbe(manifest: LaunchManifest, runtime: RuntimeManifest): LaunchManifest {
  return amended(manifest, { runtime, freshProbe: true, toolServers: routeServers(manifest.toolServers, runtime) });
}

const REFUSALS: Partial<Record<Operation, [lack: string, hint: string]>> = {
  steer: ["be steered during a turn", "send it as a plain follow-up, which waits for the turn to end."],
  images: ["take images", "describe the image in words, or use another runtime."],
};

export function requireOperation({ runtime, operations }: Offer, operation: Operation): void {
  if (operations[operation] === "supported") return;
  const [lack, hint] = REFUSALS[operation] ?? [`${operation} a session`, "go on with the files in a new session."];
  const message = `${profileOf(runtime).label} cannot ${lack}, so nothing was sent.`;
  throw new BelayError("operation-unsupported", message, hint, {
    option: REFUSALS[operation] ? undefined : "newSession",
  });
}

/** These are stored to be run later, so they can be neither redacted nor kept as they are. */
export function refuseSecretsIn(
  { setup, warm, checks }: TaskSettings,
  environment?: EnvironmentContract,
  args: string[] = [],
): void {
  const redactor = redactorFor(environment);
  const commands = [...args, setup ?? "", warm ?? "", ...checks.flatMap(({ name, command }) => [name, command])];
  const leaking = commands.find((command) => redactor.finds(command));
  if (leaking === undefined) return;
  const hint = "put the value in a variable, and list that variable's name under `env` in the settings.";
  throw new BelayError("secret-in-command", `A command or argument holds a secret: ${redactor.text(leaking)}`, hint);
}
