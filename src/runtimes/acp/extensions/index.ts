import type { Control, ControlValue, Model } from "../../../model/control.ts";
import type { AgentEntry, Handshake, LaunchContext } from "../../adapter.ts";
import type { Authentication } from "../sign-in.ts";
import type { ToolIdentity } from "../tool-servers.ts";
import { claudeSession, claudeSignIn, claudeToolIdentity } from "./claude.ts";
import { codexFailures, codexSignIn } from "./codex.ts";
import { cursorModelPicker, cursorPlanLimit, cursorRequests, cursorToolIdentity } from "./cursor.ts";
import { grokImages, grokModels, grokQuestions, grokTelemetry, grokToolServers } from "./grok.ts";

export interface ExtensionContext extends LaunchContext {
  /** The open session's id, or an empty string before there is one. */
  sessionId(): string;
  call(method: string, params: object): Promise<unknown>;
}

/** One vendor's addition to ACP. A hook that returns nothing leaves the matter to the next, and then to plain ACP. */
export interface Extension {
  /** Goes into the client capabilities' `_meta`. */
  clientMeta?: Record<string, unknown>;
  /** The `_meta` of the client's capabilities for signing in. */
  authMeta?: Record<string, unknown>;
  /** The `_meta` of the request that opens a session. */
  sessionMeta?: Record<string, unknown>;
  /** Text attachments are sent as embedded resources, where the agent advertises those. */
  embedsFiles?: boolean;
  /** It looks for a slash command in the last block of a prompt, and not in the first. */
  commandGoesLast?: boolean;
  /** Without it, no permission request is taken to be for a tool of the gateway. */
  toolIdentity?: ToolIdentity;
  handshake?(handshake: Handshake, reply: unknown): void;
  sessionOpened?(reply: unknown): void;
  /** Resolves once the session's tool servers can be called, for an agent that connects them after its reply. */
  toolServersReady?: Promise<void>;
  /** It has a credential that its own status does not count. */
  isSignedIn?: boolean;
  accountUpdated?(update: unknown): void;
  /** Takes the place of `auth/status`, where the agent does not offer that. */
  announcedSignIn?(): Promise<boolean>;
  /** How to sign in with no person and no lasting trace, given the agent's methods. */
  authentication?(methodIds: string[]): Promise<Authentication> | undefined;
  models?(images: boolean): Promise<Model[]>;
  controls?(standard: Control[]): Control[];
  setControl?(id: string, value: ControlValue): Promise<void> | undefined;
  /** Returns true if it knows the method. */
  notification?(method: string, params: unknown): boolean;
  request?(method: string, params: unknown, withdrawn: AbortSignal): Promise<unknown> | undefined;
  explainRejection?(text: string): Promise<boolean>;
  observe?(entry: AgentEntry): void;
  /** May throw, to fail a turn that the agent reported as ended. */
  turnEnded?(reply: unknown): void;
}

/** A profile names the extensions that it uses. A change to what one sends or expects is a new version. */
export const EXTENSIONS = {
  "belay/embedded-files@v1": () => ({ embedsFiles: true }),
  "claude-agent-acp/sign-in@v2": claudeSignIn,
  "claude-agent-acp/tool-identity@v2": claudeToolIdentity,
  "claude-agent-acp/session@v2": claudeSession,
  "codex-acp/sign-in@v1": codexSignIn,
  "codex-acp/failures@v1": codexFailures,
  "grok-acp/session-models@v1": grokModels,
  "grok-acp/questions@v1": grokQuestions,
  "grok-acp/images@v1": grokImages,
  "grok-acp/tool-servers@v1": grokToolServers,
  "grok-acp/telemetry@v1": grokTelemetry,
  "cursor-agent-acp/model-picker@v1": cursorModelPicker,
  "cursor-agent-acp/requests@v1": cursorRequests,
  "cursor-agent-acp/plan-limit@v1": cursorPlanLimit,
  "cursor-agent-acp/tool-identity@v1": cursorToolIdentity,
} satisfies Record<string, (context: ExtensionContext) => Extension>;

export type ExtensionId = keyof typeof EXTENSIONS;
