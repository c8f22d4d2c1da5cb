import type { Readable, Writable } from "node:stream";
import type { AgentPayloads, Entry } from "../model/event.ts";
import type { RuntimeManifest, SessionOperation } from "../model/manifest.ts";
import type { Action, Field, FieldValue, PermissionOption } from "../model/request.ts";
import type { EndState } from "../model/task.ts";

export type AgentEntry = Entry<keyof AgentPayloads>;

export type AgentRequest = { title: string; sessionId: string | null; toolCallId: string | null } & (
  | { kind: "approval"; action: Action; options: PermissionOption[] }
  | { kind: "question" | "form"; fields: Field[] }
);

export type AgentAnswer =
  | { type: "option"; id: string }
  | { type: "values"; values: Record<string, FieldValue> }
  | { type: "declined" }
  | { type: "cancelled" };

/** All that an adapter knows of Belay. */
export interface AgentHost {
  /** For `tool.output`, give the whole output so far, at offset 0. */
  emit(entry: AgentEntry): void;
  /** Resolves when the host can take more. Until then the agent's output stays unread, which slows the agent. */
  ready(): Promise<void>;
  /** `withdrawn` aborts if the agent takes the request back. */
  ask(request: AgentRequest, withdrawn: AbortSignal): Promise<AgentAnswer>;
}

export interface AgentStreams {
  stdin: Writable;
  stdout: Readable;
}

export type Handshake = Pick<RuntimeManifest, "protocolVersion" | "agent" | "capabilities" | "operations">;

export interface SessionRequest {
  operation: SessionOperation;
  /** The session to resume or fork. */
  sessionId: string | null;
  cwd: string;
}

export type ControlCategory = "model" | "effort" | "mode";

/** A setting of the live session that the agent lets its client change. */
export interface Control {
  id: string;
  category: ControlCategory | null;
  value: string;
  choices: string[];
}

export interface TurnEnd {
  state: Exclude<EndState, "recovery-required">;
  stopReason: string;
}

/**
 * One agent process, in neutral terms. A method rejects with a `BelayError`: `agent-exited` when the stream ended
 * with no reply, and any other code when the outcome is known. Time limits are the caller's.
 */
export interface AgentConnection {
  handshake(): Promise<Handshake>;
  /** Returns the session's id. */
  openSession(request: SessionRequest): Promise<string>;
  /** False if the agent says that nobody is signed in, for runtimes where a session proves nothing. */
  isSignedIn(): Promise<boolean>;
  controls(): Control[];
  setControl(id: string, value: string): Promise<void>;
  prompt(parts: string[]): Promise<TurnEnd>;
  cancel(): void;
  /** Hears the agent out, and closes its session. */
  finish(): Promise<void>;
  /** Resolves once everything that the agent wrote has been read. */
  readonly drained: Promise<void>;
}
