import type { RequestLedger } from "../approvals/broker.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Entry } from "../model/event.ts";
import type { LaunchManifest, RuntimeManifest, TaskSettings } from "../model/manifest.ts";
import type { Resolution } from "../model/request.ts";
import type { Outcome } from "../model/task.ts";

export interface Turn {
  manifest: LaunchManifest;
  /** Exactly as the person wrote it. */
  prompt: string;
  /** The session to resume or fork. */
  sessionId: string | null;
  /** A turn has completed in that session, so a new one would lose something. */
  sessionHasHistory: boolean;
}

/** Everything that a supervisor is told about its run. */
export interface Assignment {
  runId: string;
  taskId: string;
  worktree: Worktree;
  settings: TaskSettings;
  /** The setup that has yet to pass, and the tree that it starts from. */
  setup: { command: string; startTree: string } | null;
  /** Null for a run that only runs checks. */
  turn: Turn | null;
}

type Command = { type: "stop" } | { type: "resolve"; id: string; resolution: Resolution };

/**
 * A supervisor's only way to the store. Every write carries the run's generation, and rejects with `fenced` once the
 * run has ended or changed hands.
 */
export interface RunPort extends RequestLedger {
  /** The run's state follows from its entries. Those that state an intent or a result are on the disk on return. */
  append(entries: Entry[]): Promise<void>;
  /** Each resolution is given once. A stop is given for as long as the run lasts. */
  takeCommands(): Promise<Command[]>;
  /** Probes the runtime afresh, and replaces its cached manifest. */
  reprobe(manifest: LaunchManifest, signal: AbortSignal): Promise<RuntimeManifest>;
  settle(outcome: Outcome, tree: string | null): Promise<void>;
}
