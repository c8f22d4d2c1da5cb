import type { InitializeResponse, LoadSessionResponse, SessionConfigOption } from "@agentclientprotocol/sdk";
import type * as z from "zod";
import { ignore, logged } from "../diagnostics/log.ts";
import { locateRepository } from "../git/repository.ts";
import { VERSION } from "../model/version.ts";
import type { Client } from "../operations/client.ts";
import { parseInput } from "../operations/input.ts";
import { within } from "../process/time.ts";
import { METHOD_NOT_FOUND, RpcError } from "../runtimes/json-rpc.ts";
import type { Connection, Handlers } from "./connection.ts";
import type { Abilities, SessionContext, TaskDefaults, Wording } from "./context.ts";
import { Catalogues, Draft } from "./draft.ts";
import { NOT_FOUND, toRpcError } from "./errors.ts";
import * as params from "./params.ts";
import { Session } from "./session.ts";
import { newSessionId, taskOfSession } from "./session-ids.ts";

/** How long a new session waits for its agent's models. Later ones come as an update. */
const CATALOGUE_WAIT_MS = 5000;

export interface ServerOptions {
  belay: Client;
  defaults: TaskDefaults;
  wording: Wording;
}

/** Belay as an ACP agent: the protocol's methods, and the sessions that one editor has open. */
export class AcpServer implements Handlers {
  readonly #connection: Connection;
  readonly #options: ServerOptions;
  readonly #catalogues: Catalogues;
  readonly #sessions = new Map<string, { session: Session; replaced: AbortController }>();
  #abilities: Abilities = { forms: false, switches: false };

  constructor(connection: Connection, options: ServerOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#catalogues = new Catalogues(options.belay);
  }

  async request(method: string, given: unknown): Promise<unknown> {
    try {
      return await this.#dispatch(method, given);
    } catch (error) {
      throw toRpcError(error, this.#options.wording);
    }
  }

  /** `$/cancel_request` stops nothing, because an editor may also send that as it closes. */
  async notification(method: string, given: unknown): Promise<void> {
    const { data } = params.cancel.safeParse(given);
    if (method === "session/cancel" && data) await this.#sessions.get(data.sessionId)?.session.cancel();
  }

  async #dispatch(method: string, given: unknown): Promise<unknown> {
    switch (method) {
      case "initialize":
        return this.#initialize(parseInput(params.initialize, given));
      case "session/new": {
        const sessionId = newSessionId();
        return { sessionId, ...(await this.#open({ ...parseInput(params.newSession, given), sessionId })) };
      }
      case "session/load":
        return this.#open(parseInput(params.loadSession, given));
      case "session/prompt": {
        const { sessionId, prompt } = parseInput(params.prompt, given);
        return this.#find(sessionId).prompt(prompt);
      }
      case "session/set_config_option":
        return this.#setOption(parseInput(params.setOption, given));
      default:
        throw new RpcError(METHOD_NOT_FOUND, `Belay has no method ${JSON.stringify(method.slice(0, 100))}.`);
    }
  }

  #initialize({ clientCapabilities }: z.infer<typeof params.initialize>): InitializeResponse {
    this.#abilities = {
      forms: clientCapabilities?.elicitation?.form !== undefined,
      switches: clientCapabilities?.session?.configOptions?.boolean !== undefined,
    };
    return {
      protocolVersion: 1,
      agentInfo: { name: "belay", title: "Belay", version: VERSION },
      agentCapabilities: { loadSession: true, promptCapabilities: { image: true, embeddedContext: true } },
      authMethods: [],
    };
  }

  async #open({ sessionId: id, cwd, mcpServers }: z.infer<typeof params.loadSession>): Promise<LoadSessionResponse> {
    const { belay, defaults } = this.#options;
    const reference = taskOfSession(belay.store.home, id);
    const task = reference === null ? undefined : await belay.call("show", { task: reference });
    const locating = locateRepository(cwd);
    const here = await (task ? locating.catch(ignore("a task knows its repository")) : locating);
    const isSame = !task || here?.repository.path === task.repository;
    const checkouts = [(isSame && here?.checkout.path) || [], task?.repository ?? here?.repository.path ?? []].flat();
    const draft = new Draft(defaults, await belay.call("setup", {}), this.#catalogues);
    const replaced = new AbortController();
    const opening = { id, cwd, checkouts, draft, hasServers: mcpServers.length > 0 };
    const session = new Session(this.#contextFor(id, replaced.signal), opening);

    this.#sessions.get(id)?.replaced.abort();
    this.#sessions.delete(id);
    if (task) await session.replay(task);
    else await within(CATALOGUE_WAIT_MS, draft.readCatalogue(), this.#connection.closed);
    const configOptions = await session.options();
    // Two loads at once must not leave two followers.
    this.#sessions.get(id)?.replaced.abort();
    this.#sessions.set(id, { session, replaced });
    // After the reply, since an editor drops what comes for a session that it does not have yet.
    setImmediate(() => session.begin().catch(logged("opening a session for an editor")));
    return { configOptions };
  }

  async #setOption({
    sessionId,
    configId,
    value,
  }: z.infer<typeof params.setOption>): Promise<{ configOptions: SessionConfigOption[] }> {
    const session = this.#find(sessionId);
    await session.choose(configId, value);
    // Another runtime has other models.
    const ready = session.readCatalogue().catch(logged("reading a runtime's models for an editor"));
    await within(CATALOGUE_WAIT_MS, ready, this.#connection.closed);
    return { configOptions: await session.options() };
  }

  #find(id: string): Session {
    const open = this.#sessions.get(id);
    if (!open) throw new RpcError(NOT_FOUND, `The session ${JSON.stringify(id)} is not open. Load it first.`);
    return open.session;
  }

  #contextFor(sessionId: string, replaced: AbortSignal): SessionContext {
    const connection = this.#connection;
    const { belay, wording } = this.#options;
    return {
      belay,
      wording,
      abilities: this.#abilities,
      closed: AbortSignal.any([connection.closed, replaced]),
      async update(update) {
        if (!replaced.aborted) await connection.notify("session/update", { sessionId, update });
      },
      ask: (method, asked, withdrawn) =>
        connection.request(method, { sessionId, ...asked }, AbortSignal.any([withdrawn, replaced])),
    };
  }
}
