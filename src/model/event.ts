import type { Actor } from "./actor.ts";
import type { Control } from "./control.ts";
import type { DesignPayloads } from "./design.ts";
import type { CommandResult, Observed, WorkflowPayloads } from "./evidence.ts";
import type { Attachment, LaunchManifest, Operation, SessionOperation } from "./manifest.ts";
import type { PreviewPayloads } from "./preview.ts";
import type { FileDiff, Request, Resolution, ToolKind } from "./request.ts";
import type { Attestation, Blocked, Role } from "./sandbox.ts";
import type { Outcome, Purpose, Silence, Usage } from "./task.ts";
import type { GatewayPayloads } from "./tool-server.ts";
import type { Block } from "./transcript/blocks.ts";

export interface ToolCall {
  toolCallId: string;
  title: string;
  toolKind: ToolKind;
  status: "pending" | "running" | "completed" | "failed";
  paths: string[];
  /** Present on the event that first gives it, and when it changes. */
  input?: unknown;
}

export interface PlanEntry {
  text: string;
  status: "pending" | "running" | "completed";
}

export interface SlashCommand {
  name: string;
  description: string;
}

/** What an agent reported. All of it is telemetry: none of it is evidence. */
export interface AgentPayloads {
  /** The next piece of its answer. */
  "message.delta": { text: string };
  /** The next piece of its reasoning. */
  "thought.delta": { text: string };
  /** Its list of steps, whole. */
  "plan.updated": { entries: PlanEntry[] };
  /** It has begun to use a tool. */
  "tool.started": ToolCall;
  /** Something about that call has changed. */
  "tool.updated": ToolCall;
  /** That call has ended. */
  "tool.finished": ToolCall;
  /** The output so far is its first `offset` UTF-16 units, followed by `text`. */
  "tool.output": { toolCallId: string; offset: number; text: string };
  /** The changes to files that a call makes. */
  "tool.diff": { toolCallId: string; diffs: FileDiff[] };
  /** `tokens` and `cost` are this run's totals so far. What is left out is unchanged, or not known. */
  "usage.updated": Partial<Usage> & { contextUsed?: number; contextSize?: number };
  /** An objective that the agent keeps across turns. Null once it is cleared. */
  "goal.updated": { goal: { objective: string; status: string } | null };
  /** Something that the person should know, such as a warning or a retry. `limit` marks a usage or rate limit. */
  "agent.notice": { text: string; limit?: { resetsAt: string | null } };
  /** The slash commands that it takes at the start of a prompt. */
  "commands.offered": { commands: SlashCommand[] };
  /** A known message that only describes the session, such as its title or mode. */
  "agent.status": { name: string };
  /** A message that Belay has no meaning for. */
  "agent.unknown": { name: string };
  /** Output on the protocol stream that was no protocol message. */
  "agent.diagnostic": { text: string };
}

/** What Belay did or observed. @public The declarations of the operations name it. */
export interface BelayPayloads {
  /** `prompt` and `launchDigest` are null for a run without an agent. A remote run's launch is in `run.placed`. `actor` is who asked for it, unless version 0.1.0 wrote the event. */
  "run.started": {
    purpose: Purpose;
    prompt: string | null;
    launchDigest: string | null;
    actor?: Actor;
    composed?: true;
  };
  /** A worker has the files, and has compiled the launch for its own machine. */
  "run.placed": Observed & { manifest: LaunchManifest };
  /** The run is over. `tree` is what the worktree held then. */
  "run.ended": Outcome & { tree: string | null };
  /** `actor` is who asked for it, unless version 0.1.0 wrote the event. */
  "run.stop-requested": { actor?: Actor };
  /** A setting of the task was changed after this run. */
  "task.changed": { what: string; actor: Actor };
  /** The runtime differed from its cached manifest, so it was probed again and the launch compiled anew. */
  "runtime.reprobed": { manifest: LaunchManifest };
  /** The agent cannot do what the run needs of it. */
  "operation.unsupported": { operation: Operation; capabilityDigest: string };
  /** A probe has proven that a sandbox holds. */
  "sandbox.attested": Attestation & { role: Role };
  /** A sandbox stopped something, or seems to have. */
  "sandbox.blocked": Blocked;
  /** Once for each host and outcome. `refusal` is null if the connection was allowed. */
  "network.judged": { host: string; refusal: string | null };
  "setup.started": { command: string };
  "setup.output": { text: string };
  "setup.finished": CommandResult;
  /** The worktree has what setup makes, now or from an earlier time. `tree` is what it was run for. */
  "setup.applied": { tree: string };
  /** The tree changes what setup reads. Once it is merged, setup runs that with the registries' credentials. */
  "setup.altered": { tree: string };
  /** The agent's session was made, resumed or forked. */
  "session.opened": { operation: SessionOperation };
  /** The agent had kept nothing of a session in which no turn completed, so a new one follows. */
  "session.lost": { reason: string };
  /** The session's model, effort and other controls, as they now stand. */
  "controls.observed": { controls: Control[] };
  /** `tree` is what the agent finds in the worktree, if an earlier run may have left it otherwise. */
  "prompt.sent": { attachments: Attachment[]; tree?: string | undefined };
  /** A follow-up is about to be steered into the turn. From here on it counts as sent, unless it is returned. */
  "steer.sent": { id: string; prompt: string };
  /** The agent has it. A turn that is stopped may still drop it unread. */
  "steer.accepted": { id: string };
  /** The agent has read it. */
  "steer.read": { id: string };
  /** The agent refused it, or ended the turn without reading it, so it is a follow-up again. */
  "steer.returned": { id: string };
  /** The worktree could not be read, or a check could not be started, so no check speaks for it. */
  "evidence.failed": { message: string };
  /** Repeated when the agent's standard error changes. */
  "silence.observed": Silence;
  /** The agent reports something again. */
  "silence.ended": Record<string, never>;
  /** The agent's turn is over. The checks may still follow. */
  "turn.ended": Outcome;
  /** The turn goes on with a prompt that says why requests were rejected. */
  "reasons.sent": { text: string };
  /** The agent could not be told in its turn, and will be in its next. */
  "reasons.kept": { texts: string[] };
  /** What the agent wrote to its standard error. */
  "agent.stderr": { text: string };
  /** A request was made. */
  "request.opened": Pick<Request, "id" | "kind" | "title" | "digest">;
  /** That request was decided, expired or was cancelled. */
  "request.closed": Pick<Request, "id" | "kind" | "title"> & Resolution;
  /** These checks are about to run on this tree. */
  "checks.started": Observed & { names: string[]; tree: string };
  "check.started": { name: string; command: string };
  "check.output": { name: string; text: string };
  "check.finished": CommandResult & { name: string; tree: string; changedTree?: boolean };
  /** The checks changed these files. */
  "checks.changed-tree": { paths: string[]; tree: string; rerun: boolean };
}

type Payloads = AgentPayloads & BelayPayloads & GatewayPayloads & WorkflowPayloads & PreviewPayloads & DesignPayloads;
export type EventKind = keyof Payloads;

/** An event before the journal gives it a place. */
export type Entry<Kind extends EventKind = EventKind> = {
  [K in Kind]: {
    /** What happened. It decides the form of the payload. */
    kind: K;
    /** The details. */
    payload: Payloads[K];
    /** The agent's own ids for what it is about. */
    source?: { sessionId?: string; toolCallId?: string; messageId?: string };
    /** The agent's own message, bounded, and without the content that the payload carries. */
    raw?: unknown;
  };
}[Kind];

/** One entry of a run's journal. */
export type Event = Entry & {
  runId: string;
  /** From 1, without gaps, within the run. */
  sequence: number;
  at: string;
  /**
   * `sha256:` and the hex digest of the event's RFC 8785 form, with `previous` in place of `hash`. `previous` is
   * the hash of the event before, or null.
   */
  hash: string;
};

/** An event with its place among those of all tasks. */
export interface JournalEvent {
  cursor: number;
  taskId: string;
  event: Event;
}

export interface JournalPage {
  /** Oldest first. */
  events: JournalEvent[];
  /** There are more before these. */
  earlier: boolean;
  /** If the page starts inside a message: enough of what came before to read the rest as Markdown. */
  begun: Block | null;
}
