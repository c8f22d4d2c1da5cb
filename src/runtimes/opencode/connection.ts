import { realpathSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { FilePartInput, SessionPromptAsyncData, TextPartInput } from "@opencode-ai/sdk/v2/types";
import * as z from "zod";
import type { Control, ControlValue, Model } from "../../model/control.ts";
import { BelayError } from "../../model/error.ts";
import { Deferred, within } from "../../process/time.ts";
import type { AgentConnection, Handshake, PromptPart, SessionRequest, TurnEnd } from "../adapter.ts";
import { fileAsText } from "../neutral.ts";
import { agentExited, notSignedIn } from "../profile.ts";
import type { ServerDescriptor } from "../tool-servers.ts";
import { maybe, parseReply, QUIET_LIMIT_MS, QUIET_MS, text } from "../wire.ts";
import { Catalog, providerList, secretsIn } from "./catalog.ts";
import { asFile, commandRequest } from "./commands.ts";
import type { Context } from "./context.ts";
import { actsFreely, endsWithRules, type Rule, readOnlyRules, ruleList, sessionRules } from "./rules.ts";
import { addToolServers } from "./tool-servers.ts";
import { Turn } from "./turn.ts";

const session = z.object({
  id: z.string().regex(/^[\w-]+$/),
  directory: z.string(),
  permission: ruleList.catch([]),
  model: maybe(z.object({ providerID: z.string(), id: z.string() })),
});
const agent = z.object({
  name: z.string(),
  mode: text,
  hidden: maybe(z.boolean()),
  permission: ruleList,
  model: maybe(z.object({ providerID: z.string(), modelID: z.string() })),
  variant: text,
});

/** One session of one OpenCode server. */
export class OpenCodeConnection implements AgentConnection {
  readonly drained: Promise<void>;
  readonly #context: Context;
  readonly #listening: Promise<void>;
  readonly #connected = new Deferred<void>();
  #streamFault: unknown;
  #catalog = new Catalog({ providers: [] });
  #sessionId = "";
  #agentName: string | undefined;
  #subagents: string[] = [];
  #rules: Rule[] = [];
  #toolServers: ServerDescriptor[] = [];
  #turn: Turn | undefined;
  #isCancelled = false;

  constructor(context: Context) {
    this.#context = context;
    const read = this.#readEvents();
    this.#listening = Promise.race([this.#connected.promise, read]);
    this.drained = context.server.ended.then(async () => void (await within(QUIET_LIMIT_MS, read)));
  }

  async handshake(): Promise<Handshake> {
    const { version } = await this.#context.server.get("/global/health", z.object({ version: z.string() }));
    // Unlike `/provider`, this leaves out the megabytes of providers that are not connected.
    const providers = await this.#context.server.get("/config/providers", providerList);
    for (const secret of providers.providers.flatMap((one) => secretsIn(one))) this.#context.host.hide(secret);
    this.#catalog = new Catalog(providers);
    const [yes, no] = ["supported", "unsupported"] as const;
    return {
      protocolVersion: 1,
      agent: { name: "opencode", version },
      capabilities: {},
      clientCapabilities: {},
      operations: { create: yes, resume: yes, fork: yes, close: no, steer: no, images: yes },
      drift: [],
    };
  }

  async openSession(request: SessionRequest): Promise<string> {
    const settings = await this.#context.server.get("/config", z.looseObject({ model: text }));
    for (const secret of secretsIn(settings)) this.#context.host.hide(secret);
    this.#toolServers = request.toolServers ?? [];
    await addToolServers(this.#context, this.#toolServers);
    // The default agent is listed first.
    const agents = await this.#context.server.get("/agent", z.array(agent));
    const own = agents.find(({ mode, hidden }) => mode !== "subagent" && !hidden);
    const planner = request.planning
      ? agents.find(({ name, mode }) => name === "plan" && mode !== "subagent")
      : undefined;
    this.#agentName = (planner ?? own)?.name;
    this.#subagents = agents.flatMap(({ name, mode }) => (mode === "subagent" ? name : []));
    this.#rules = this.#context.readOnly
      ? readOnlyRules(own?.permission ?? [])
      : sessionRules(own?.permission ?? [], actsFreely(this.#context));
    const { id, model } = parseReply(
      this.#context.profile,
      "the request for a session",
      session,
      await this.#open(request),
    );
    this.#sessionId = id;
    if (request.operation === "fork") {
      // A fork is made in its parent's directory, whichever one the request names.
      const move = { sessionID: id, destination: { directory: this.#context.cwd }, moveChanges: false };
      await this.#context.server.send("POST", "/experimental/control-plane/move-session", move);
    }
    // An earlier prompt's model sticks to the session, so it only counts where none is configured.
    const configured = own?.model ? `${own.model.providerID}/${own.model.modelID}` : settings.model;
    this.#catalog.choose("model", configured ?? (model && `${model.providerID}/${model.id}`));
    this.#catalog.choose("effort", own?.variant);
    return id;
  }

  async isSignedIn(): Promise<boolean> {
    return this.#catalog.models.length > 0;
  }

  async models(): Promise<Model[]> {
    return this.#catalog.models.map(({ contextSize: _, ...model }) => model);
  }

  controls(): Control[] {
    return this.#catalog.controls();
  }

  async setControl(id: string, value: ControlValue): Promise<void> {
    this.#catalog.choose(id, String(value));
  }

  takesImages(): boolean {
    return this.#catalog.current?.images ?? false;
  }

  async attest(): Promise<void> {
    if (!(await this.isSignedIn())) throw notSignedIn(this.#context.profile);
    await this.#listening;
    if (this.#streamFault) throw this.#streamFault;
    if (await this.#hasRules()) return;
    await this.#context.server.send("PATCH", `/session/${this.#sessionId}`, { permission: this.#rules });
    if (!(await this.#hasRules())) throw this.#unattested("does not have the permission rules that Belay set");
  }

  async prompt(parts: PromptPart[]): Promise<TurnEnd> {
    const command = await commandRequest(this.#context, parts, this.#subagents);
    if (this.#streamFault) throw this.#streamFault;
    const turn = new Turn(
      { ...this.#context, toolServers: this.#toolServers },
      this.#sessionId,
      this.#catalog.current?.contextSize,
    );
    this.#turn = turn;
    if (this.#isCancelled) turn.cancel();
    const chosen = { agent: this.#agentName, ...this.#catalog.promptFields() };
    const body: SessionPromptAsyncData["body"] = { ...chosen, parts: parts.map(toInput) };
    const sent = command
      ? this.#post("command", { ...chosen, model: this.#catalog.current?.id, ...command })
      : this.#post("prompt_async", body);
    sent.catch((error) => turn.fail(error));
    return turn.ended;
  }

  async explainRejection(_reason: string, inAnswer: boolean): Promise<boolean> {
    return inAnswer;
  }

  cancel(): void {
    this.#isCancelled = true;
    this.#turn?.cancel();
  }

  /** The server has no way to close a session, and ignores the end of its input. Idle, it only waits for a signal. */
  async finish(): Promise<void> {
    await this.#turn?.stopped.then(() => sleep(QUIET_MS));
  }

  #post(route: string, body: object): Promise<unknown> {
    return this.#context.server.send("POST", `/session/${this.#sessionId}/${route}`, body);
  }

  #open({ operation, sessionId }: SessionRequest): Promise<unknown> {
    const path = `/session/${encodeURIComponent(sessionId ?? "")}`;
    if (operation === "resume") return this.#context.server.send("GET", path);
    if (operation === "fork") return this.#context.server.send("POST", `${path}/fork`, {});
    // Without a title, it would spend a model call on one.
    return this.#context.server.send("POST", "/session", { title: "Belay task", permission: this.#rules });
  }

  async #hasRules(): Promise<boolean> {
    const { id, directory, permission } = await this.#context.server.get(`/session/${this.#sessionId}`, session);
    const { cwd } = this.#context;
    if (id !== this.#sessionId) throw this.#unattested("is not the one that was asked for");
    if (directory !== cwd && directory !== realpathSync(cwd))
      throw this.#unattested(`works in ${directory}, not ${cwd}`);
    return endsWithRules(permission, this.#rules);
  }

  #unattested(fault: string): BelayError {
    const message = `${this.#context.profile.label}'s session ${fault}.`;
    return new BelayError("attestation-failed", message, "check its plugins, and update it.");
  }

  async #readEvents(): Promise<void> {
    try {
      for await (const event of this.#context.server.events()) {
        if (event.type === "server.connected") this.#connected.resolve();
        await this.#turn?.onEvent(event).catch((error: unknown) => this.#turn?.fail(error));
      }
      this.#streamFault = agentExited();
    } catch (error) {
      this.#streamFault = error;
    }
    this.#turn?.fail(this.#streamFault);
  }
}

function toInput(part: PromptPart): TextPartInput | FilePartInput {
  if (part.type !== "image") return { type: "text", text: part.type === "text" ? part.text : fileAsText(part) };
  return asFile(part);
}
