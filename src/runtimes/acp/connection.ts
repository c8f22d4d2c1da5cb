import type { ClientCapabilities, InitializeRequest, PromptRequest } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { Control, ControlValue, Model } from "../../model/control.ts";
import { BelayError, errorCode, toProblem } from "../../model/error.ts";
import { isObject } from "../../model/json.ts";
import { STOP_REASONS, type Usage } from "../../model/task.ts";
import { VERSION } from "../../model/version.ts";
import { within } from "../../process/time.ts";
import type {
  Adapter,
  AgentConnection,
  AgentEntry,
  AgentStreams,
  Handshake,
  LaunchContext,
  PromptPart,
  SessionRequest,
  TurnEnd,
} from "../adapter.ts";
import { failureOf, faultNotice, signInRequired } from "../failures.ts";
import { type Fault, readFault } from "../fault.ts";
import { INVALID_PARAMS, JsonRpcPeer, METHOD_NOT_FOUND, RpcError } from "../json-rpc.ts";
import { slashCommandIn, unknownMessage } from "../neutral.ts";
import { notSignedIn } from "../profile.ts";
import { latest } from "../reset-time.ts";
import { anyObject, maybe, parseReply, QUIET_LIMIT_MS, QUIET_MS, text } from "../wire.ts";
import { ACCOUNT_UPDATE, faultInMeta, isSignedOut, resetOfQuota } from "./account.ts";
import { embedAfterFirst, toContentBlock } from "./content.ts";
import { readElicitation } from "./elicitation.ts";
import type { Extension } from "./extensions/extension.ts";
import { EXTENSIONS } from "./extensions/index.ts";
import { permissionReply, readPermission } from "./permission.ts";
import { SessionControls } from "./session-controls.ts";
import { LOGIN_PROMPT, readSignInOffer } from "./sign-in.ts";
import { ToolCalls } from "./tool-calls.ts";
import { GatewayCalls, toMcpServer } from "./tool-servers.ts";
import { HISTORY, readTurnUsage, translateUpdate } from "./updates.ts";

const PROTOCOL_VERSION = 1;
const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;
const OWN_SERVERS_MS = 10_000;

const CLIENT_CAPABILITIES: ClientCapabilities = {
  fs: { readTextFile: false, writeTextFile: false },
  terminal: false,
  elicitation: { form: {} },
  // Without these two, agents put their notices into the answer.
  session: { configOptions: { boolean: {} }, notices: {}, compaction: {} },
};

const initializeReply = z.object({
  protocolVersion: z.number(),
  agentInfo: maybe(z.object({ name: z.string(), version: z.string().catch("unknown") })),
  agentCapabilities: anyObject.catch({}),
});
const advertised = z.object({
  loadSession: z.boolean().catch(false),
  sessionCapabilities: anyObject.catch({}),
  promptCapabilities: anyObject.catch({}),
});
const sessionReply = z.object({ sessionId: z.string().min(1) });
const promptReply = z.object({ stopReason: z.string(), _meta: z.unknown().optional() });
const sessionUpdate = z.object({ sessionId: text, update: z.custom<Record<string, unknown>>(isObject) });
const withdrawal = z.object({ requestId: z.union([z.string(), z.number()]) });

export const adapter: Adapter = async (context) => ({ connect: (streams) => new AcpConnection(streams, context) });

/** The client side of stable ACP, version 1, for one session. */
class AcpConnection implements AgentConnection {
  readonly drained: Promise<void>;
  readonly #peer: JsonRpcPeer;
  readonly #context: LaunchContext;
  readonly #extensions: Extension[];
  readonly #tools = new ToolCalls();
  readonly #controls = new SessionControls();
  /** The ids of their sessions. What they say is no part of the answer. */
  readonly #subagents = new Set<unknown>();
  #advertised = advertised.parse({});
  #signIn = readSignInOffer({}, {});
  #quotaResetsAt: number | undefined;
  #gatewayCalls: GatewayCalls | undefined;
  #images = false;
  #sessionId = "";
  #costSoFar = 0;
  #prompted = false;
  /** An agent counts each prompt by itself, and a run may have several. */
  readonly #tokens: Record<"before" | "total", Usage["tokens"]> = { before: null, total: null };

  constructor(streams: AgentStreams, context: LaunchContext) {
    this.#context = context;
    const shared = { ...context, sessionId: () => this.#sessionId, call: this.#call.bind(this) };
    this.#extensions = (context.profile.extensions ?? []).map((id) => EXTENSIONS[id](shared));
    this.#peer = new JsonRpcPeer(streams, {
      request: (method, params, withdrawn) => this.#onRequest(method, isObject(params) ? params : {}, withdrawn),
      notification: (method, params) => this.#onNotification(method, params),
      noise: (line) => this.#onNoise(line),
      ready: () => context.host.ready(),
    });
    this.drained = this.#peer.drained;
  }

  async handshake(): Promise<Handshake> {
    const { profile } = this.#context;
    const meta = this.#extensions.flatMap(({ clientMeta }) => Object.entries(clientMeta ?? {}));
    const authMeta = this.#first((extension) => extension.authMeta);
    const clientCapabilities = {
      ...CLIENT_CAPABILITIES,
      ...(authMeta && { auth: { _meta: authMeta } }),
      ...(meta.length > 0 && { _meta: Object.fromEntries(meta) }),
    };
    const request: InitializeRequest = {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities,
      clientInfo: { name: "belay", version: VERSION },
    };
    const reply = await this.#call("initialize", request);
    const { protocolVersion, agentInfo, agentCapabilities } = parseReply(profile, "initialize", initializeReply, reply);
    if (protocolVersion !== PROTOCOL_VERSION) {
      const message = `${profile.label} speaks ACP version ${protocolVersion}, and Belay speaks version 1.`;
      throw new BelayError("protocol-unsupported", message, "use a release of the agent that offers version 1.");
    }
    this.#advertised = advertised.parse(agentCapabilities);
    this.#signIn = readSignInOffer(reply, this.#context.env);
    const { loadSession, sessionCapabilities, promptCapabilities } = this.#advertised;
    const support = (offered: unknown): "supported" | "unsupported" => (offered ? "supported" : "unsupported");
    const handshake: Handshake = {
      protocolVersion,
      agent: agentInfo ?? null,
      capabilities: agentCapabilities,
      clientCapabilities,
      operations: {
        create: "supported",
        resume: support(sessionCapabilities.resume || loadSession),
        fork: support(sessionCapabilities.fork),
        close: support(sessionCapabilities.close),
        steer: "unsupported",
        images: support(promptCapabilities.image),
      },
      drift: [],
    };
    for (const extension of this.#extensions) extension.handshake?.(handshake, reply);
    this.#images = handshake.operations.images === "supported";
    return handshake;
  }

  async openSession({
    operation,
    sessionId,
    costSoFar,
    toolServers = [],
    directories,
  }: SessionRequest): Promise<string> {
    const { cwd, profile } = this.#context;
    const resume = this.#advertised.sessionCapabilities.resume ? "session/resume" : "session/load";
    const method = { create: "session/new", resume, fork: "session/fork" }[operation];
    const identity = this.#first(({ toolIdentity }) => toolIdentity);
    if (identity && toolServers.some(({ gateway }) => gateway))
      this.#gatewayCalls = new GatewayCalls(toolServers, identity);
    const mcpServers = toolServers.map(toMcpServer);
    const _meta = this.#first(({ sessionMeta }) => sessionMeta);
    const additionalDirectories = this.#advertised.sessionCapabilities.additionalDirectories ? directories : undefined;
    const reply = await this.#callSignedIn(method, {
      ...(operation !== "create" && { sessionId }),
      cwd,
      mcpServers,
      additionalDirectories,
      _meta,
    });
    this.#controls.observe(reply);
    for (const extension of this.#extensions) extension.sessionOpened?.(reply);
    this.#sessionId = parseReply(
      profile,
      method,
      sessionReply,
      operation === "resume" ? { sessionId } : reply,
    ).sessionId;
    this.#costSoFar = operation === "resume" ? costSoFar : 0;
    const connected = this.#first(({ toolServersReady }) => toolServersReady);
    // Belay's servers are required. One of the user's own that is slow must not hold up the turn.
    if (connected) await (toolServers.length > 0 ? connected : within(OWN_SERVERS_MS, connected));
    if (operation !== "create") await this.#peer.untilQuiet(QUIET_MS, QUIET_LIMIT_MS);
    return this.#sessionId;
  }

  async isSignedIn(): Promise<boolean> {
    if (this.#extensions.some(({ isSignedIn }) => isSignedIn)) return true;
    if (!this.#signIn.hasStatus) return this.#first((extension) => extension.announcedSignIn?.()) ?? true;
    const status = await this.#call("auth/status", {});
    this.#context.host.hideAccount(status);
    return !isSignedOut(status);
  }

  /** Plain ACP has no catalog but the session's selector, and says for the whole agent whether it takes images. */
  async models(): Promise<Model[]> {
    const selector = this.controls().find(({ category }) => category === "model");
    const choices = selector?.type === "select" ? selector.choices : [];
    const plain = choices.map(({ value, label }) => ({ id: value, label, efforts: [], images: this.#images }));
    return this.#first((extension) => extension.models?.(this.#images)) ?? plain;
  }

  controls(): Control[] {
    return this.#extensions.reduce(
      (controls, extension) => extension.controls?.(controls) ?? controls,
      this.#controls.list(),
    );
  }

  setControl(id: string, value: ControlValue): Promise<void> {
    return (
      this.#first((extension) => extension.setControl?.(id, value)) ??
      this.#controls.set(id, value, (method, params) => this.#call(method, { sessionId: this.#sessionId, ...params }))
    );
  }

  takesImages(): boolean {
    return this.#images;
  }

  async prompt(parts: PromptPart[]): Promise<TurnEnd> {
    this.#prompted = true;
    this.#tokens.before = this.#tokens.total;
    const rotate = slashCommandIn(parts) && this.#extensions.some(({ commandGoesLast }) => commandGoesLast);
    const blocks = rotate ? [...parts.slice(1), ...parts.slice(0, 1)] : parts;
    // An embedded file would be moved behind the command.
    const embed =
      !rotate &&
      this.#extensions.some(({ embedsFiles }) => embedsFiles) &&
      this.#advertised.promptCapabilities.embeddedContext === true;
    const dropsText = slashCommandIn(parts) && this.#extensions.some(({ commandDropsText }) => commandDropsText);
    const content = blocks.map((part) => toContentBlock(part, embed));
    const request: PromptRequest = {
      sessionId: this.#sessionId,
      prompt: dropsText ? embedAfterFirst(content) : content,
    };
    const reply = await this.#call("session/prompt", request);
    const { stopReason, _meta } = parseReply(this.#context.profile, "session/prompt", promptReply, reply);
    for (const entry of readTurnUsage(reply)) this.#emit(entry);
    for (const extension of this.#extensions) extension.turnEnded?.(reply);
    const fault = faultInMeta({ _meta, stopReason });
    if (fault && (fault.kind !== "other" || !STOP_REASONS.includes(stopReason)) && stopReason !== "cancelled")
      throw this.#failure("the prompt", fault);
    if (fault?.text) this.#emit(faultNotice(fault.text, fault));
    if (stopReason === "end_turn" && this.#extensions.some((extension) => extension.wasCutShort?.()))
      return { stopReason, state: "interrupted" };
    return {
      stopReason,
      state: stopReason === "end_turn" ? "completed" : stopReason === "cancelled" ? "interrupted" : "failed",
    };
  }

  async explainRejection(reason: string): Promise<boolean> {
    return this.#first((extension) => extension.explainRejection?.(reason)) ?? false;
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

  #onNoise(line: string): void {
    this.#emit({ kind: "agent.diagnostic", payload: { text: `${line}\n` } });
    if (!this.#prompted && LOGIN_PROMPT.test(line))
      this.#peer.abandon(signInRequired(this.#context.profile, { text: "" }));
  }

  #onNotification(method: string, params: unknown): void {
    const message = method === "session/update" ? sessionUpdate.safeParse(params).data : undefined;
    if (message) this.#onUpdate(message);
    else if (method === "$/cancel_request") this.#peer.withdraw(withdrawal.safeParse(params).data?.requestId ?? "");
    else if (ACCOUNT_UPDATE.test(method)) this.#onAccount(method, params);
    else if (!this.#extensions.some((extension) => extension.notification?.(method, params))) {
      this.#emit(unknownMessage(method, params));
    }
  }

  #onAccount(method: string, params: unknown): void {
    if (method.includes("quota")) {
      this.#quotaResetsAt = resetOfQuota(params);
      return;
    }
    this.#context.host.hideAccount(params);
    for (const extension of this.#extensions) extension.accountUpdated?.(params);
  }

  #onUpdate({ sessionId = this.#sessionId, update }: z.infer<typeof sessionUpdate>): void {
    const name = typeof update.sessionUpdate === "string" ? update.sessionUpdate : "an update with no kind";
    if (!this.#prompted && HISTORY.has(name)) return;
    if (name === "subagent_update") this.#subagents.add(update.sessionId);
    if (this.#sessionId && sessionId !== this.#sessionId) {
      if (this.#subagents.has(sessionId)) this.#context.host.noteProgress();
      else
        this.#emit({ kind: "agent.unknown", payload: { name: `${name} of another session` }, source: { sessionId } });
      return;
    }
    if (name === "tool_call" || name === "tool_call_update") {
      const isGuessed = this.#extensions.some(({ guessesKinds }) => guessesKinds);
      this.#gatewayCalls?.observe(isGuessed ? { ...update, kind: undefined } : update);
    }
    if (name === "config_option_update" || name === "current_mode_update") this.#controls.observe(update);
    for (const entry of translateUpdate(name, update, { sessionId, tools: this.#tools, costSoFar: this.#costSoFar }))
      this.#emit(entry);
  }

  async #onRequest(method: string, params: object, withdrawn: AbortSignal): Promise<unknown> {
    const { host } = this.#context;
    const extended = this.#first((extension) => extension.request?.(method, params, withdrawn));
    if (extended) return extended;
    if (method === "session/request_permission") {
      const gated = this.#gatewayCalls?.covers(params, this.#sessionId);
      return permissionReply(await host.ask(readPermission(params, this.#tools, gated), withdrawn));
    }
    const elicitation = method === "elicitation/create" ? readElicitation(params) : undefined;
    if (elicitation) return elicitation.reply(await host.ask(elicitation.request, withdrawn));
    this.#emit(unknownMessage(method, params));
    throw method === "elicitation/create"
      ? new RpcError(INVALID_PARAMS, "Only forms are supported")
      : new RpcError(METHOD_NOT_FOUND, "Method not found");
  }

  #emit(entry: AgentEntry): void {
    for (const extension of this.#extensions) extension.observe?.(entry);
    if (this.#extensions.some((extension) => extension.omits?.(entry))) return;
    this.#context.host.emit(this.#withEarlierTokens(entry));
  }

  #withEarlierTokens(entry: AgentEntry): AgentEntry {
    if (entry.kind !== "usage.updated" || !entry.payload.tokens) return entry;
    const { input = 0, output = 0 } = this.#tokens.before ?? {};
    const tokens = { input: input + entry.payload.tokens.input, output: output + entry.payload.tokens.output };
    this.#tokens.total = tokens;
    return { ...entry, payload: { ...entry.payload, tokens } };
  }

  #first<T>(hook: (extension: Extension) => T | undefined): T | undefined {
    return this.#extensions.reduce<T | undefined>((found, extension) => found ?? hook(extension), undefined);
  }

  /** Signs in if the agent asks for that and it can be done safely. A refused request did nothing, so it is sent again. */
  async #callSignedIn(method: string, params: object): Promise<unknown> {
    const { methodIds, unattended } = this.#signIn;
    const authentication = (await this.#first((extension) => extension.authentication?.(methodIds))) ?? unattended;
    if (!authentication) return this.#call(method, params);
    // Some agents open a session for anybody, and only their status tells.
    if (await this.isSignedIn()) {
      try {
        return await this.#call(method, params);
      } catch (error) {
        if (errorCode(error) !== "sign-in-required") throw error;
      }
    }
    await this.#call("authenticate", authentication).catch((error: unknown) => {
      if (errorCode(error) !== "agent-error") throw error;
      throw signInRequired(this.#context.profile, { text: toProblem(error).message });
    });
    return this.#call(method, params);
  }

  #call(method: string, params: object): Promise<unknown> {
    return this.#peer.request(method, params).catch((error: unknown) => {
      if (!(error instanceof RpcError)) throw error;
      const { code, message, data } = error;
      if (code === AUTH_REQUIRED && /^authentication required\.?$/i.test(message))
        throw notSignedIn(this.#context.profile);
      const fault = readFault({ code, message, data });
      // Agents use this code for other errors too.
      const isSignIn =
        fault.kind === "other" && code === AUTH_REQUIRED && /auth|log ?in|sign|key|credential/i.test(message);
      const kind = code === QUOTA_EXCEEDED ? "limit" : isSignIn ? "sign-in" : fault.kind;
      throw this.#failure(method, { ...fault, kind });
    });
  }

  #failure(what: string, fault: Fault): BelayError {
    return failureOf(this.#context.profile, what, {
      ...fault,
      resetsAt: latest([fault.resetsAt, this.#quotaResetsAt]),
    });
  }
}
