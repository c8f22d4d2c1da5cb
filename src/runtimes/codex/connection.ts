import * as z from "zod";
import { ignore } from "../../diagnostics/log.ts";
import type { Control, ControlValue, Model } from "../../model/control.ts";
import { BelayError } from "../../model/error.ts";
import { isObject } from "../../model/json.ts";
import { VERSION } from "../../model/version.ts";
import { Deferred } from "../../process/time.ts";
import type {
  AgentConnection,
  AgentStreams,
  Handshake,
  LaunchContext,
  PromptPart,
  SessionRequest,
  TurnEnd,
} from "../adapter.ts";
import { failureOf } from "../failures.ts";
import { readFault } from "../fault.ts";
import { JsonRpcPeer, METHOD_NOT_FOUND, RpcError } from "../json-rpc.ts";
import { fileAsText, notice, unknownMessage } from "../neutral.ts";
import { agentExited, notSignedIn } from "../profile.ts";
import { latest, resetInField } from "../reset-time.ts";
import { maybe, parseReply, QUIET_LIMIT_MS, QUIET_MS, text } from "../wire.ts";
import { configReply, threadConfig, type UserConfig } from "./config.ts";
import { type CatalogModel, ModelChoice, modelPage, offeredModels } from "./models.ts";
import { asking, findMismatch, OPENING, workingPermissions } from "./permissions.ts";
import { readRequest } from "./requests.ts";
import { findSignInFault } from "./sign-in.ts";
import { GatewayCalls, serverConfig } from "./tool-servers.ts";
import { Transcript } from "./transcript.ts";
import { turnError } from "./turn-error.ts";

/** Permission profiles and the ending of commands are part of the experimental API. */
const CLIENT_CAPABILITIES = { experimentalApi: true };
const THREAD_METHODS = { create: "thread/start", resume: "thread/resume", fork: "thread/fork" };

const anything = z.unknown();
const accountReply = z.looseObject({ account: anything.optional(), requiresOpenaiAuth: z.boolean() });
const spentWindow = maybe(z.object({ usedPercent: z.number().min(100), resetsAt: z.number() }));
const limitsReport = z.object({ rateLimits: z.object({ primary: spentWindow, secondary: spentWindow }) });
const threadReply = z.looseObject({
  thread: z.object({ id: z.string().min(1) }),
  model: z.string(),
  reasoningEffort: text,
  collaborationMode: maybe(z.object({ mode: z.string() })),
});
const storedThread = z.object({ thread: z.object({ model: text, reasoningEffort: text }) });
const execReply = z.object({ exitCode: z.number(), stderr: z.string() });
const goalReport = z.object({ goal: maybe(z.object({ objective: z.string(), status: z.string() })) });
const turnReport = z.object({ turn: z.object({ id: z.string(), status: z.string(), error: maybe(turnError) }) });
type Turn = z.infer<typeof turnReport>["turn"];

/** The client side of Codex's app server, for one turn of one thread. */
export class CodexConnection implements AgentConnection {
  readonly drained: Promise<void>;
  readonly #peer: JsonRpcPeer;
  readonly #context: LaunchContext;
  readonly #transcript = new Transcript();
  readonly #switched = new Deferred<void>();
  readonly #started = new Deferred<string>();
  readonly #ended = new Deferred<Turn>();
  /** Tells why nothing more can be waited for. */
  readonly #broken = new Deferred<Error>();
  /** One for each message that the model has yet to get, from the prompt on. An interrupt drops those. */
  readonly #unread: (() => void)[] = [() => {}];
  #choice: ModelChoice | undefined;
  /** Set if the turn is to switch to it. */
  #mode: "plan" | "default" | undefined;
  #turnId: string | undefined;
  #goal = "null";
  #limitResetsAt: number | undefined;
  #gatewayCalls: GatewayCalls | undefined;

  constructor(streams: AgentStreams, context: LaunchContext) {
    const { host } = context;
    this.#context = context;
    this.#peer = new JsonRpcPeer(streams, {
      request: (method, params, withdrawn) => this.#onRequest(method, isObject(params) ? params : {}, withdrawn),
      notification: (method, params) => this.#onNotification(method, isObject(params) ? params : {}),
      noise: (line) => host.emit({ kind: "agent.diagnostic", payload: { text: `${line}\n` } }),
      ready: () => host.ready(),
    });
    this.drained = this.#peer.drained;
  }

  async handshake(): Promise<Handshake> {
    const { userAgent } = await this.#call("initialize", z.object({ userAgent: z.string() }), {
      clientInfo: { name: "belay", version: VERSION },
      capabilities: CLIENT_CAPABILITIES,
    });
    this.#peer.notify("initialized", {});
    const yes = "supported";
    return {
      // The server negotiates nothing. These are the methods of its second API.
      protocolVersion: 2,
      agent: { name: "codex", version: /^[^/]*\/(\S+)/.exec(userAgent)?.[1] ?? "unknown" },
      capabilities: {},
      clientCapabilities: CLIENT_CAPABILITIES,
      operations: { create: yes, resume: yes, fork: yes, close: "unsupported", steer: yes, images: yes },
      drift: [],
    };
  }

  async openSession({ operation, sessionId, toolServers = [], planning }: SessionRequest): Promise<string> {
    const { cwd, profile } = this.#context;
    const [signedIn, config, catalog] = await Promise.all([this.isSignedIn(), this.#config(), this.#catalog()]);
    const fault = findSignInFault(config, this.#context, signedIn);
    if (fault || !signedIn) throw fault ?? notSignedIn(profile);
    this.#gatewayCalls = new GatewayCalls(toolServers);
    const earlier = operation === "create" ? undefined : { threadId: sessionId };
    if (earlier) {
      // Codex refuses to say where goals are switched off or the thread is lost, and then there is none to pause.
      const stored = await this.#peer.request("thread/goal/get", earlier).catch(() => undefined);
      if (goalReport.safeParse(stored).data?.goal?.status === "active") await this.#pauseGoal(earlier);
    }
    // Left to itself, a fork goes back to the configured model and effort.
    const source = operation === "fork" ? (await this.#call("thread/read", storedThread, { ...earlier })).thread : {};
    const reply = await this.#call(THREAD_METHODS[operation], threadReply, {
      ...(earlier && { ...earlier, excludeTurns: true }),
      ...asking(this.#context),
      cwd,
      runtimeWorkspaceRoots: [cwd],
      permissions: OPENING.id,
      model: source.model,
      config: {
        ...threadConfig(config, this.#context),
        ...serverConfig(toolServers),
        model_reasoning_effort: source.reasoningEffort,
      },
    });
    const mismatch = findMismatch(reply, OPENING, this.#context);
    if (mismatch) throw mismatch;
    const { thread, model, reasoningEffort: effort } = reply;
    this.#transcript.threadId = thread.id;
    // A thread stays in plan mode until a turn takes it out.
    if (planning || reply.collaborationMode?.mode === "plan") this.#mode = planning ? "plan" : "default";
    this.#choice = new ModelChoice(offeredModels(catalog, [model, config.model]), { model, effort });
    const working = workingPermissions(this.#context);
    if (working.profile === OPENING) this.#switched.resolve();
    else await this.#call("thread/settings/update", anything, { ...this.#thread, ...working.change });
    await this.#until(this.#switched);
    return thread.id;
  }

  async isSignedIn(): Promise<boolean> {
    const reply = await this.#call("account/read", accountReply, {});
    this.#context.host.hideAccount(reply);
    return Boolean(reply.account) || !reply.requiresOpenaiAuth;
  }

  async models(): Promise<Model[]> {
    const [config, catalog] = await Promise.all([this.#config(), this.#catalog()]);
    return offeredModels(catalog, [config.model]).map(({ id, label, efforts, images }) => ({
      id,
      label,
      efforts,
      images,
    }));
  }

  controls(): Control[] {
    return this.#choice?.controls() ?? [];
  }

  async setControl(id: string, value: ControlValue): Promise<void> {
    this.#choice?.set(id, String(value));
  }

  takesImages(): boolean {
    return this.#choice?.model?.images ?? false;
  }

  async attest(): Promise<void> {
    if (!this.#context.sandboxed) await this.#tryOwnSandbox();
    await this.#until(this.#switched);
  }

  /** Codex reports the same permissions whether or not it can enforce them. */
  async #tryOwnSandbox(): Promise<void> {
    const canary = { command: ["/bin/sh", "-c", ":"], cwd: this.#context.cwd, permissionProfile: OPENING.id };
    const { exitCode, stderr } = await this.#call("command/exec", execReply, canary).catch((error: Error) => ({
      exitCode: null,
      stderr: error.message,
    }));
    if (exitCode === 0) return;
    const fault = "Codex's own sandbox cannot start here";
    if (this.#context.readOnly)
      throw new BelayError("read-only-unsupported", `${fault}: ${stderr}`, "use another runtime for this.");
    this.#context.host.emit(notice(`${fault}, so the commands that are approved run without it, or fail: ${stderr}`));
  }

  async prompt(parts: PromptPart[]): Promise<TurnEnd> {
    this.#transcript.prompted = true;
    const mode = this.#mode && { collaborationMode: { mode: this.#mode, settings: this.#choice?.modeSettings } };
    await this.#call("turn/start", anything, {
      ...this.#thread,
      ...this.#choice?.changes,
      ...mode,
      input: parts.map(inputOf),
    });
    const { status, error } = await this.#until(this.#ended);
    if (status === "completed") return { state: "completed", stopReason: "end_turn" };
    if (status === "interrupted") return { state: "interrupted", stopReason: "cancelled" };
    const fault = error ?? readFault("");
    throw failureOf(this.#context.profile, "the prompt", { ...fault, resetsAt: this.#limitResetsAt ?? fault.resetsAt });
  }

  async steer(parts: PromptPart[], onRead: () => void): Promise<void> {
    const expectedTurnId = await this.#until(this.#started);
    this.#unread.push(onRead);
    try {
      await this.#call("turn/steer", anything, { ...this.#thread, expectedTurnId, input: parts.map(inputOf) });
    } catch (error) {
      this.#unread.pop();
      throw error;
    }
  }

  async explainRejection(reason: string): Promise<boolean> {
    await this.steer([{ type: "text", text: reason }], () => {});
    return true;
  }

  cancel(): void {
    void this.#started.promise.then((turnId) => this.#interrupt(turnId));
  }

  async finish(): Promise<void> {
    if (!this.#transcript.prompted) return;
    await this.#endCommands();
    await this.#peer.untilQuiet(QUIET_MS, QUIET_LIMIT_MS);
  }

  get #thread(): { threadId: string } {
    return { threadId: this.#transcript.threadId };
  }

  async #config(): Promise<UserConfig> {
    return (await this.#call("config/read", configReply, { cwd: this.#context.cwd })).config;
  }

  async #catalog(cursor?: string): Promise<CatalogModel[]> {
    const { data, nextCursor } = await this.#call("model/list", modelPage, { cursor, includeHidden: true });
    return nextCursor ? [...data, ...(await this.#catalog(nextCursor))] : data;
  }

  /** An active goal starts turn after turn by itself, and only Belay may start one. */
  #pauseGoal(thread: object): Promise<unknown> {
    return this.#call("thread/goal/set", anything, { ...thread, status: "paused" });
  }

  /** Best effort, because the turn may just have ended, and the process will be ended either way. */
  async #interrupt(turnId: string): Promise<void> {
    await this.#peer
      .request("turn/interrupt", { ...this.#thread, turnId })
      .catch(ignore("the agent is ended if it does not stop"));
    await this.#endCommands();
  }

  /** Commands outlive their turn, even an interrupted one. */
  async #endCommands(): Promise<void> {
    await this.#peer
      .request("thread/backgroundTerminals/clean", this.#thread)
      .catch(ignore("its processes are ended anyway"));
  }

  #onNotification(method: string, params: Record<string, unknown>): void {
    for (const entry of this.#transcript.read(method, params)) this.#context.host.emit(entry);
    this.#gatewayCalls?.observe(method, params);
    const { requestId, threadId, item } = params;
    if (method.startsWith("item/")) this.#context.host.noteProgress();
    if (method === "account/rateLimits/updated") this.#onLimits(params);
    else if (method === "serverRequest/resolved")
      this.#peer.withdraw(typeof requestId === "number" ? requestId : (text.parse(requestId) ?? ""));
    else if (method.startsWith("thread/goal/")) this.#onGoal(params);
    else if (threadId !== this.#transcript.threadId) return;
    else if (method === "thread/settings/updated") this.#onSettings(params.threadSettings);
    else if (method === "item/completed" && isObject(item) && item.type === "userMessage") this.#unread.shift()?.();
    else if (method === "turn/started" || method === "turn/completed") this.#onTurn(method, params);
  }

  #onLimits(params: object): void {
    const windows = Object.values(limitsReport.safeParse(params).data?.rateLimits ?? {});
    this.#limitResetsAt = latest(windows.map((spent) => spent && resetInField("resetsAt", spent.resetsAt, Date.now())));
  }

  #onGoal(params: Record<string, unknown>): void {
    const { threadId } = params;
    const { goal = null } = goalReport.parse(params);
    if (goal?.status === "active") this.#pauseGoal({ threadId }).catch(ignore("the agent is ended after its turn"));
    const own = !this.#transcript.prompted || threadId === this.#transcript.threadId;
    // Codex reports a goal again whenever tokens are spent on it.
    if (!own || JSON.stringify(goal) === this.#goal) return;
    this.#goal = JSON.stringify(goal);
    this.#context.host.emit({ kind: "goal.updated", payload: { goal } });
  }

  #onSettings(settings: unknown): void {
    const mismatch = findMismatch(settings, workingPermissions(this.#context).profile, this.#context);
    if (!mismatch) return void this.#switched.resolve();
    this.#broken.resolve(mismatch);
    this.cancel();
  }

  #onTurn(method: string, params: object): void {
    const turn = turnReport.safeParse(params).data?.turn;
    if (!turn) return;
    if (this.#transcript.prompted) this.#turnId ??= turn.id;
    if (turn.id === this.#turnId) {
      this.#started.resolve(turn.id);
      if (method === "turn/completed") this.#ended.resolve(turn);
    } else if (method === "turn/started") {
      // A goal that was set just before the turn ended got ahead of its pause.
      void this.#interrupt(turn.id);
    }
  }

  async #onRequest(method: string, params: object, withdrawn: AbortSignal): Promise<unknown> {
    const { host } = this.#context;
    const exchange = readRequest(method, params, this.#transcript);
    if (!exchange) {
      host.emit(unknownMessage(method, params));
      throw new RpcError(METHOD_NOT_FOUND, "Belay does not support this request");
    }
    const gated = this.#gatewayCalls?.covers(method, params);
    return exchange.reply(await host.ask({ ...exchange.request, ...(gated && { gated }) }, withdrawn));
  }

  /** Waits for a notification, unless the permissions have changed or the process ends first. */
  async #until<T>({ promise }: Deferred<T>): Promise<T> {
    const outcome = await Promise.race([this.#broken.promise, promise, this.drained.then(agentExited)]);
    if (outcome instanceof Error) throw outcome;
    return outcome;
  }

  async #call<T>(method: string, schema: z.ZodType<T>, params: object): Promise<T> {
    const { profile } = this.#context;
    const reply = await this.#peer.request(method, params).catch((error: unknown) => {
      throw error instanceof RpcError
        ? failureOf(profile, method, readFault({ message: error.message, data: error.data }))
        : error;
    });
    return parseReply(profile, method, schema, reply);
  }
}

function inputOf(part: PromptPart): object {
  if (part.type === "image") return { type: "image", url: `data:${part.mimeType};base64,${part.base64}` };
  return { type: "text", text: part.type === "file" ? fileAsText(part) : part.text };
}
