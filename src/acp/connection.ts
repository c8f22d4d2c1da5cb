import { Deferred } from "../process/time.ts";
import { INVALID_REQUEST, RpcError } from "../runtimes/json-rpc.ts";
import { type Id, idOf, type Message, type ServerChannel } from "../runtimes/server-channel.ts";

/** Room for the most that a message may have attached, in Base64. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

export interface Handlers {
  /** It throws an `RpcError` to answer with one. */
  request(method: string, params: unknown): Promise<unknown>;
  notification(method: string, params: unknown): Promise<void>;
}

/** Pairs requests with their replies, in both directions. */
export class Connection {
  readonly #channel: ServerChannel;
  readonly #asked = new Map<Id, Deferred<unknown>>();
  #nextId = 0;

  constructor(channel: ServerChannel) {
    this.#channel = channel;
    this.closed.addEventListener("abort", () => {
      for (const { reject } of this.#asked.values()) reject(this.closed.reason);
      this.#asked.clear();
    });
  }

  get closed(): AbortSignal {
    return this.#channel.closed;
  }

  /** Resolves once the input has ended, and all that it asked for is answered. */
  serve(handlers: Handlers): Promise<void> {
    return this.#channel.serve((message) => this.#receive(message, handlers));
  }

  notify(method: string, params: object): Promise<void> {
    return this.#channel.send({ method, params });
  }

  async request(method: string, params: object, withdrawn: AbortSignal): Promise<unknown> {
    this.closed.throwIfAborted();
    withdrawn.throwIfAborted();
    const id = this.#nextId++;
    const reply = new Deferred<unknown>();
    const withdraw = (): void => {
      if (this.#asked.has(id)) void this.notify("$/cancel_request", { requestId: id });
    };
    this.#asked.set(id, reply);
    withdrawn.addEventListener("abort", withdraw, { once: true });
    void this.#channel.send({ id, method, params });
    return reply.promise.finally(() => withdrawn.removeEventListener("abort", withdraw));
  }

  async #receive(message: Message, handlers: Handlers): Promise<void> {
    const { method, params } = message;
    const id = idOf(message);
    if (method === undefined && ("result" in message || "error" in message)) return this.#settle(id, message);
    if (message.jsonrpc !== "2.0" || typeof method !== "string" || (id === null && message.id != null))
      return this.#channel.refuse(id, INVALID_REQUEST, "The message is not a JSON-RPC 2.0 request.");
    if (!("id" in message)) return handlers.notification(method, params);
    try {
      await this.#channel.send({ id, result: await handlers.request(method, params) });
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      await this.#channel.refuse(id, error.code, error.message, error.data);
    }
  }

  #settle(id: Id, reply: Message): void {
    const asked = this.#asked.get(id);
    this.#asked.delete(id);
    if (reply.error == null) asked?.resolve(reply.result);
    else asked?.reject(new Error("The editor answered with an error."));
  }
}
