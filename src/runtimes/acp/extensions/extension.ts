import type { Control, ControlValue, Model } from "../../../model/control.ts";
import type { AgentEntry, Handshake, LaunchContext } from "../../adapter.ts";
import type { Authentication } from "../sign-in.ts";
import type { ToolIdentity } from "../tool-servers.ts";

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
  /** Beside a slash command it drops all other text, and keeps embedded resources. */
  commandDropsText?: boolean;
  /** Without it, no permission request is taken to be for a tool of the gateway. */
  toolIdentity?: ToolIdentity;
  /** It reports a server's tool with a kind that it guesses from the name, so only a request's kind counts. */
  guessesKinds?: boolean;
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
  /** True for an entry that is not passed on, because the extension has reported it in a truer form. */
  omits?(entry: AgentEntry): boolean;
  /** Whether the turn that has just ended with `end_turn` was in fact broken off, as by a rejection. */
  wasCutShort?(): boolean;
  /** May throw, to fail a turn that the agent reported as ended. */
  turnEnded?(reply: unknown): void;
}
