import type { Duplex, Readable, Writable } from "node:stream";
import type { Control, ControlValue, Model } from "../model/control.ts";
import type { AgentPayloads, Entry } from "../model/event.ts";
import type { RuntimeManifest, SessionOperation } from "../model/manifest.ts";
import type { Action, Field, FieldValue, PermissionOption } from "../model/request.ts";
import type { ApprovalPreset, EndState } from "../model/task.ts";
import type { Profile } from "./profile.ts";
import type { ServerDescriptor } from "./tool-servers.ts";

/** Translates one wire protocol. It knows nothing of the store, Git, policy or time limits. */
export type Adapter = (context: LaunchContext) => Promise<AdapterLaunch>;

export interface LaunchContext {
  profile: Profile;
  host: AgentHost;
  /** The task's worktree, or a probe's empty folder. */
  cwd: string;
  /** Where the adapter may make files of its own. It need not exist yet, and is removed however the run ends. */
  scratch: string;
  /** The main checkout that `cwd` is a worktree of. Null in a probe. */
  repository: string | null;
  /** The broker decides every request under any preset. This only says what else an agent may be trusted with. */
  approvals: ApprovalPreset;
  /** Belay has put a sandbox around the agent. */
  sandboxed: boolean;
  /** The agent is to be kept from changing anything, by whatever means it has. */
  readOnly: boolean;
  /** The variables that the agent gets by its contract. */
  env: Record<string, string>;
}

export interface AdapterLaunch {
  /** Added to the profile's arguments, and to the contract's variables. */
  args?: string[];
  env?: Record<string, string>;
  /** The agent is reached over loopback. */
  listens?: boolean;
  connect(streams: AgentStreams): AgentConnection;
}

export interface AgentStreams {
  stdin: Writable;
  stdout: Readable;
  /** Connects to a loopback port as the agent sees it. */
  dial(port: number): Promise<Duplex>;
}

/** All that an adapter knows of Belay. */
export interface AgentHost {
  /**
   * Text that streams must stay out of `raw`, where a secret split over two chunks would escape redaction.
   * For `tool.output`, give the whole output so far at offset 0, and name the call in `source`.
   */
  emit(entry: AgentEntry): void;
  /** Resolves when the host can take more. Until then the agent's output stays unread, which slows the agent. */
  ready(): Promise<void>;
  /** `withdrawn` aborts if the agent takes the request back. */
  ask(request: AgentRequest, withdrawn: AbortSignal): Promise<AgentAnswer>;
  /** Redacts a secret that the adapter made up, or learnt from the agent, from now on. */
  hide(secret: string): void;
  /** Takes the agent's own description of its account, whose names are kept out of its errors and logs from now on. */
  hideAccount(account: unknown): void;
  /** A model is answering, though there may be nothing to emit, as when it reasons or works for a subagent. */
  noteProgress(): void;
}

export type AgentEntry = Entry<keyof AgentPayloads>;

export type AgentRequest = { title: string; sessionId: string | null; toolCallId: string | null } & (
  | {
      kind: "approval";
      action: Action;
      options: PermissionOption[];
      /** It is proven to be for a tool of the gateway, which will decide on the call itself. */
      gated?: boolean;
      /** It would be done outside the sandbox, so `auto` does not allow it. */
      leaves?: boolean;
      /** For the sandbox's own request. */
      host?: string;
      /** For Belay's own request, after a turn that proposed it. */
      plan?: string;
      prompt?: string;
    }
  | { kind: "question" | "form"; fields: Field[] }
);

export type AgentAnswer = (
  | { type: "option"; id: string }
  | { type: "values"; values: Record<string, FieldValue> }
  | { type: "declined" }
  | { type: "cancelled" }
) & {
  /** Why it was rejected, for a protocol whose answer can say so. */
  why?: string;
};

/** `capabilities` is digested to find drift, so it must hold nothing that differs from one process to the next. */
export type Handshake = Pick<
  RuntimeManifest,
  "protocolVersion" | "agent" | "capabilities" | "clientCapabilities" | "operations" | "drift"
>;

export interface SessionRequest {
  operation: SessionOperation;
  /** The session to resume or fork. */
  sessionId: string | null;
  /** What the session's earlier runs cost, for agents that only report a running total. */
  costSoFar: number;
  /** For this process only: no settings file may keep them. */
  toolServers?: ServerDescriptor[];
  /** Folders besides `cwd` that the agent is to read, for an agent that can be told so. */
  directories?: string[];
  /** The turn is to propose a plan, in the agent's own mode for that. */
  planning?: boolean;
}

export type PromptPart =
  | { type: "text"; text: string }
  | { type: "file"; id: string; name: string; mimeType: string; text: string }
  | { type: "image"; name: string; mimeType: string; base64: string };

export interface TurnEnd {
  state: Exclude<EndState, "recovery-required">;
  stopReason: string;
}

/**
 * One agent process with one session, in neutral terms. A method rejects with a `BelayError`. Its code is
 * `agent-exited` if no reply came, so that the outcome is unknown, and one of `failureOf` if the agent said no.
 */
export interface AgentConnection {
  handshake(): Promise<Handshake>;
  /** Returns the session's id. Replayed history is not emitted. */
  openSession(request: SessionRequest): Promise<string>;
  /** False if the agent says that nobody is signed in, for runtimes where a session proves nothing. */
  isSignedIn(): Promise<boolean>;
  /** The live catalog. Only `belay runtimes` asks for it. */
  models(): Promise<Model[]>;
  /** The open session's controls, as they are now. */
  controls(): Control[];
  /** Called only with a value that `controls` offers. Afterwards `controls` must show what took effect. */
  setControl(id: string, value: ControlValue): Promise<void>;
  /** Whether the session's present model takes images. */
  takesImages(): boolean;
  /** The last step before the prompt: proves that the session's permissions are the ones that were asked for. */
  attest?(): Promise<void>;
  /** Resolves when the turn has ended. It is called again only for a rejection that could not be explained. */
  prompt(parts: PromptPart[]): Promise<TurnEnd>;
  /** Adds to the turn in progress, where `operations.steer` is supported. It may wait there until `onRead`. */
  steer?(parts: PromptPart[], onRead: () => void): Promise<void>;
  /** Called as a rejection is answered. Resolves with whether the model gets the text in this turn. */
  explainRejection?(text: string, inAnswer: boolean): Promise<boolean>;
  /** Asks the agent to end the turn and its commands. `prompt` then resolves. */
  cancel(): void;
  /** Hears the agent out, and closes its session. */
  finish(): Promise<void>;
  /** Resolves once everything that the agent wrote has been read. It must, soon after the process has ended. */
  readonly drained: Promise<void>;
}
