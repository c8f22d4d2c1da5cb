import type { Problem } from "./error.ts";
import type { LaunchManifest, RuntimeManifest } from "./manifest.ts";
import type { NetworkMode } from "./sandbox.ts";
import type { ApprovalPreset, SandboxMode } from "./task.ts";

/** What the person asked of whichever worker runs the task. A worker may be stricter, and never less so. */
export interface Terms {
  sandbox: SandboxMode;
  network: NetworkMode;
  /** Null for the default, which depends on whether the worker confines. */
  approvals: ApprovalPreset | null;
}

/** The part of a launch that is known before a worker is. The worker that takes the run compiles the manifest. */
export interface RemoteTurn extends Pick<LaunchManifest, "settings" | "attachments" | "session" | "resent"> {
  runtime: string;
  readOnly: boolean;
}

/** A runtime that is ready on a worker. */
export type Offer = Pick<RuntimeManifest, "runtime" | "operations" | "capabilityDigest">;

export interface Worker {
  id: string;
  name: string;
  tokenId: string;
  state: "online" | "draining" | "offline" | "revoked";
  runtimes: string[];
  /** Whether it has a sandbox. */
  confines: boolean;
  concurrency: number;
  /** The tasks that it runs now. */
  running: string[];
  seenAt: string;
}

export interface Cluster {
  /** Why no remote run can start now. */
  problem: Problem | null;
  workers: Worker[];
  /** The runs that no worker has taken, oldest first. */
  queue: { taskId: string; title: string; runtime: string; waiting: string }[];
  /** Those that are not revoked. */
  tokens: { id: string; issuedAt: string }[];
}
