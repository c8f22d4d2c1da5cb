import type { ClientCapabilities, InitializeRequest, PromptRequest } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { BelayError } from "../../model/error.ts";
import { VERSION } from "../../model/version.ts";
import { within } from "../../process/time.ts";
import type {
  AgentConnection,
  AgentHost,
  AgentStreams,
  Control,
  Handshake,
  SessionRequest,
  TurnEnd,
} from "../adapter.ts";
import { INVALID_PARAMS, isObject, JsonRpcPeer, METHOD_NOT_FOUND, RpcError } from "../json-rpc.ts";
import { notSignedIn, type Profile } from "../profile.ts";
import { readElicitation } from "./elicitation.ts";
import { permissionReply, readPermission } from "./permission.ts";
import { SessionControls } from "./session-controls.ts";
import { ToolCalls } from "./tool-calls.ts";
import { HISTORY, translateUpdate } from "./updates.ts";
import { anyObject, maybe, text } from "../wire.ts";

const PROTOCOL_VERSION = 1;
const AUTH_REQUIRED = -32000;
/** Nothing marks the end of a replay or of a turn's last chunks, so a silence this long stands for it. */
const QUIET_MS = 150;
const QUIET_LIMIT_MS = 3000;
const SIGN_IN_SIGNAL_MS = 6000;

export const CLIENT_CAPABILITIES = {
  fs: { readTextFile: false, writeTextFile: false },
  terminal: false,
  elicitation: { form: {} },
  session: { configOptions: { boolean: {} } },
} satisfies ClientCapabilities;

const initializeReply = z.object({
  protocolVersion: z.number(),
  agentInfo: maybe(z.object({ name: z.string(), version: z.string().catch("unknown") })),
  agentCapabilities: anyObject.catch({}),
});
const advertised = z.object({ loadSession: z.boolean().catch(false), sessionCapabilities: anyObject.catch({}) });
const sessionReply = z.object({ sessionId: z.string().min(1) });
const promptReply = z.object({ stopReason: z.string() });
const sessionUpdate = z.object({ sessionId: text, update: z.custom<Record<string, unknown>>(isObject) });
const withdrawal = z.object({ requestId: z.union([z.string(), z.number()]) });

/** The client side of stable ACP, version 1, for one session. */
export class AcpConnection implements AgentConnection {
  readonly drained: Promise<void>;
  readonly #peer: JsonRpcPeer;
  readonly #profile: Profile;
  readonly #host: AgentHost;
  readonly #tools = new ToolCalls();
  readonly #controls = new SessionControls();
  readonly #signedIn: Promise<boolean>;
  #reportSignIn: (signedIn: boolean) => void = () => {};
  #advertised = advertised.parse({});
  #sessionId = "";
  #prompted = false;

  constructor(streams: AgentStreams, profile: Profile, host: AgentHost) {
    this.#profile = profile;
    this.#host = host;
    this.#signedIn = new Promise((resolve) => {
      this.#reportSignIn = resolve;
    });
    this.#peer = new JsonRpcPeer(streams, {
      request: (method, params, withdrawn) => this.#onRequest(method, isObject(params) ? params : {}, withdrawn),
      notification: (method, params) => this.#onNotification(method, params),
      noise: (line) => host.emit({ kind: "agent.diagnostic", payload: { text: `${line}\n` } }),
      ready: () => host.ready(),
    });
    this.drained = this.#peer.drained;
  }

  async handshake(): Promise<Handshake> {
    const reply = await this.#call("initialize", initializeReply, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: CLIENT_CAPABILITIES,
      clientInfo: { name: "belay", version: VERSION },
    } satisfies InitializeRequest);
    if (reply.protocolVersion !== PROTOCOL_VERSION) {
      const message = `${this.#profile.label} speaks ACP version ${reply.protocolVersion}, and Belay speaks version 1.`;
      throw new BelayError("protocol-unsupported", message, "use a release of the agent that offers version 1.");
    }
    this.#advertised = advertised.parse(reply.agentCapabilities);
    const { loadSession, sessionCapabilities } = this.#advertised;
    const support = (offered: unknown): "supported" | "unsupported" => (offered ? "supported" : "unsupported");
    return {
      protocolVersion: PROTOCOL_VERSION,
      agent: reply.agentInfo ?? null,
      capabilities: reply.agentCapabilities,
      operations: {
        create: "supported",
        resume: support(sessionCapabilities.resume || loadSession),
        fork: support(sessionCapabilities.fork),
        close: support(sessionCapabilities.close),
      },
    };
  }

  async openSession({ operation, sessionId, cwd }: SessionRequest): Promise<string> {
    const resume = this.#advertised.sessionCapabilities.resume ? "session/resume" : "session/load";
    const method = { create: "session/new", resume, fork: "session/fork" }[operation];
    const reply = await this.#call(method, z.unknown(), {
      ...(operation !== "create" && { sessionId }),
      cwd,
      mcpServers: [],
    });
    this.#controls.observe(reply);
    this.#sessionId = this.#read(method, sessionReply, operation === "resume" ? { sessionId } : reply).sessionId;
    if (operation !== "create") await this.#peer.untilQuiet(QUIET_MS, QUIET_LIMIT_MS);
    return this.#sessionId;
  }

  async isSignedIn(): Promise<boolean> {
    return !this.#profile.acp.signInSignal || (await within(SIGN_IN_SIGNAL_MS, this.#signedIn)) !== false;
  }

  controls(): Control[] {
    return this.#controls.list();
  }

  setControl(id: string, value: string): Promise<void> {
    return this.#controls.set(id, value, (method, params) =>
      this.#call(method, z.unknown(), { sessionId: this.#sessionId, ...params }),
    );
  }

  async prompt(parts: string[]): Promise<TurnEnd> {
    this.#prompted = true;
    const { stopReason } = await this.#call("session/prompt", promptReply, {
      sessionId: this.#sessionId,
      prompt: parts.map((part) => ({ type: "text", text: part })),
    } satisfies PromptRequest);
    return {
      stopReason,
      state: stopReason === "end_turn" ? "completed" : stopReason === "cancelled" ? "interrupted" : "failed",
    };
  }

  cancel(): void {
    this.#peer.notify("session/cancel", { sessionId: this.#sessionId });
  }

  async finish(): Promise<void> {
    if (this.#prompted) await this.#peer.untilQuiet(QUIET_MS, QUIET_LIMIT_MS);
    if (!this.#sessionId || !this.#advertised.sessionCapabilities.close) return;
    // The turn's outcome is known, and the process is about to be ended either way.
    await this.#peer.request("session/close", { sessionId: this.#sessionId }).catch(() => {});
  }

  #onNotification(method: string, params: unknown): void {
    const signal = this.#profile.acp.signInSignal;
    const message = method === "session/update" ? sessionUpdate.safeParse(params).data : undefined;
    if (message) this.#onUpdate(message);
    else if (method === "$/cancel_request") this.#peer.withdraw(withdrawal.safeParse(params).data?.requestId ?? "");
    // Not journaled, because it names the user's account.
    else if (method === signal?.method) this.#reportSignIn(signal.isSignedIn(params));
    else this.#host.emit({ kind: "agent.unknown", payload: { name: method }, raw: params });
  }

  #onUpdate({ sessionId = this.#sessionId, update }: z.infer<typeof sessionUpdate>): void {
    const name = typeof update.sessionUpdate === "string" ? update.sessionUpdate : "an update with no kind";
    if (!this.#prompted && HISTORY.has(name)) return;
    if (this.#sessionId && sessionId !== this.#sessionId) {
      const { content: _content, ...raw } = update;
      this.#host.emit({
        kind: "agent.unknown",
        payload: { name: `${name} of another session` },
        source: { sessionId },
        raw,
      });
      return;
    }
    if (name === "config_option_update") this.#controls.observe(update);
    for (const entry of translateUpdate(name, update, sessionId, this.#tools)) this.#host.emit(entry);
  }

  async #onRequest(method: string, params: object, withdrawn: AbortSignal): Promise<unknown> {
    if (method === "session/request_permission") {
      return permissionReply(await this.#host.ask(readPermission(params, this.#tools), withdrawn));
    }
    const elicitation = method === "elicitation/create" ? readElicitation(params) : undefined;
    if (elicitation) return elicitation.reply(await this.#host.ask(elicitation.request, withdrawn));
    this.#host.emit({ kind: "agent.unknown", payload: { name: method }, raw: params });
    throw method === "elicitation/create"
      ? new RpcError(INVALID_PARAMS, "Only forms are supported")
      : new RpcError(METHOD_NOT_FOUND, "Method not found");
  }

  async #call<T>(method: string, schema: z.ZodType<T>, params: object): Promise<T> {
    const reply = await this.#peer.request(method, params).catch((error: unknown) => {
      if (!(error instanceof RpcError)) throw error;
      if (error.code === AUTH_REQUIRED && /auth|log ?in|sign|key|credential/i.test(error.message))
        throw notSignedIn(this.#profile);
      const detail = error.data == null ? "" : ` ${JSON.stringify(error.data)}`;
      const message = `${this.#profile.label} answered ${method} with an error: ${error.message}${detail}`;
      throw new BelayError("agent-error", message, "fix what it reports.");
    });
    return this.#read(method, schema, reply);
  }

  #read<T>(method: string, schema: z.ZodType<T>, reply: unknown): T {
    const result = schema.safeParse(reply);
    if (result.success) return result.data;
    const field = result.error.issues[0]?.path.join(".") || "content";
    const message = `${this.#profile.label}'s reply to ${method} has no valid ${field}.`;
    throw new BelayError("protocol-error", message, "check that its command starts it as an ACP agent.");
  }
}
