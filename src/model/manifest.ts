import type { ControlValue } from "./control.ts";
import type { Attestation, SandboxPolicy, SandboxSettings } from "./sandbox.ts";
import type { ApprovalPreset, CheckCommand } from "./task.ts";
import type { CatalogEntry } from "./tool-server.ts";

export type SessionOperation = "create" | "resume" | "fork";
export type Operation = SessionOperation | "close" | "steer" | "images";

/** What a probe proved about one executable. */
export interface RuntimeManifest {
  schema: "provider-runtime-manifest/v1";
  runtime: string;
  adapter: string;
  protocolVersion: number;
  agent: { name: string; version: string } | null;
  capabilities: Record<string, unknown>;
  capabilityDigest: string;
  /** What Belay told the agent that it can do. */
  clientCapabilities: Record<string, unknown>;
  operations: Record<Operation, "supported" | "unsupported">;
  /** Where the agent is known to behave otherwise than it says. */
  drift: string[];
  probedAt: string;
  digest: string;
}

export interface EnvironmentContract {
  /** Names the list below. A change to the list is a new version. */
  id: string;
  /** Every variable that is passed on whole, besides which it gets those of toolchains. Values are read at dispatch and never stored. */
  names: string[];
  /** The names whose values are redacted. */
  sensitive: string[];
  /** The tokens of forges, which are redacted too. The run has no need of them. */
  withheld?: string[];
}

/** How to start one runtime. */
export interface Launcher {
  runtime: string;
  adapter: "acp-stdio" | "app-server" | "http-server";
  executable: string;
  args: string[];
  environment: EnvironmentContract;
  /** What the user added to the runtime's own state. */
  statePaths: string[];
  /** The agent may change nothing, and is started with its own restriction for that. */
  readOnly: boolean;
}

/** In milliseconds. */
interface Timeouts {
  startup: number;
  turn: number;
  request: number;
  setup: number;
  check: number;
  delivery: number;
  design: number;
  /** Absent unless it is set. */
  rateLimit?: number | undefined;
}

/** What one run may use before it is stopped. `cost` is in the currency that the agent reports. */
export interface Budget {
  tokens: number | null;
  cost: number | null;
}

/** What one run may take before it is stopped: bytes, and a count. Each that is left out follows from the machine. */
export interface Limits {
  memory?: number | undefined;
  processes?: number | undefined;
  disk?: number | undefined;
}

export interface Attachment {
  name: string;
  mimeType: string;
  bytes: number;
  sha256: string;
}

/** What one run of a task goes by. */
export interface TaskSettings {
  approvals: ApprovalPreset;
  /** For a plan, whose setup may need a host: what decides on those in place of `approvals`. */
  hostApprovals?: ApprovalPreset;
  /** Null for a task that runs unconfined. */
  sandbox: SandboxSettings | null;
  allowHosts: string[];
  model: string | null;
  effort: string | null;
  /** Other choices, by a control's category or else its id. */
  controls: Record<string, ControlValue>;
  budget: Budget;
  setup: string | null;
  /** Fills compilers' caches after a setup that tasks share. */
  warm?: string | undefined;
  checks: CheckCommand[];
  /** Above 1, checks run side by side, each in a checkout of its own. */
  maxConcurrentChecks?: number | undefined;
  /** How many times in a row failed checks go back to the agent. */
  fix: number;
  /** Names of variables that reach setup, checks and the agent. */
  env: string[];
  timeouts: Timeouts;
  limits?: Limits;
  /** What the task's flags said, which wins over the settings files. */
  given?: { approvals?: ApprovalPreset | undefined; checks?: string[] } & Partial<Budget>;
}

/** Everything that one run is allowed, fixed before any state changes. */
export interface LaunchManifest {
  schema: "run-launch-manifest/v1";
  taskId: string;
  runId: string;
  /** Of the prompt as stored, which is redacted. */
  prompt: { digest: string; bytes: number };
  attachments: Attachment[];
  workspace: { repository: string; worktree: string; branch: string | null; baseCommit: string };
  launcher: Launcher;
  runtime: RuntimeManifest;
  /** Whether `runtime` comes from a probe made for this launch. */
  freshProbe: boolean;
  session: SessionOperation;
  /** The agent may have had this prompt before, and a person asked for it to be sent again. */
  resent: boolean;
  settings: TaskSettings;
  toolServers: CatalogEntry[];
  /** What is enforced around the agent. The agent starts only once a probe in its own sandbox has proven it again. */
  sandbox: (Attestation & { policy: SandboxPolicy }) | null;
  /** There is a sandbox, and it has a network of its own. */
  confined: boolean;
  warnings: string[];
  digest: string;
}

/** Whether a check came from the task's own flags, and not from the repository. */
export function isGiven({ name, command }: CheckCommand): boolean {
  return name === command || name === `${command} (--check)`;
}

/** A task of the first release does not say what came from flags, so its values and the names of its checks stand in. */
export function givenTo({ given, approvals, budget, checks }: TaskSettings): NonNullable<TaskSettings["given"]> {
  return given ?? { approvals, ...budget, checks: checks.filter(isGiven).map(({ command }) => command) };
}
