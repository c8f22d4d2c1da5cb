import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { ignore, logged } from "../diagnostics/log.ts";
import { isObject } from "../model/json.ts";
import { Deferred } from "../process/time.ts";
import { RpcError } from "../runtimes/json-rpc.ts";
import { parseBounded } from "../runtimes/wire.ts";
import { INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR } from "./errors.ts";
import { MAX_FRAME_BYTES, readFrames } from "./frames.ts";

type Id = string | number | null;

export interface Handlers {
  /** It throws an `RpcError` to answer with one. */
  request(method: string, params: unknown): Promise<unknown>;
  notification(method: string, params: unknown): Promise<void>;
}

/**
 * The server's end of JSON-RPC 2.0 over lines. The transport for agents forgives noise and gives up at a line that is
 * too long, whereas a server must answer each with an error and go on.
 */
export class Connection {
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #closing = new AbortController();
  readonly #asked = new Map<Id, Deferred<unknown>>();
  readonly #handling = new Set<Promise<unknown>>();
  #drained: Promise<unknown> | undefined;
  #nextId = 0;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
    output.on("error", () => this.close());
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Resolves once the input has ended, and all that it asked for is answered. */
  async serve(handlers: Handlers): Promise<void> {
    try {
      for await (const frame of readFrames(this.#input)) {
        const handling = this.#receive(frame, handlers).catch(logged("reading a message of an editor"));
        this.#handling.add(handling);
        void handling.then(() => this.#handling.delete(handling));
        // Only at a real backlog, so that a cancel still gets through to a session that streams to a slow editor.
        if (this.#output.writableLength > MAX_FRAME_BYTES) await this.#drained;
      }
    } catch (error) {
      ignore("an input that breaks has ended too")(error);
    }
    this.close();
    await Promise.all(this.#handling);
  }

  close(): void {
    this.#closing.abort();
    this.#input.destroy();
    for (const { reject } of this.#asked.values()) reject(this.closed.reason);
    this.#asked.clear();
  }

  notify(method: string, params: object): Promise<void> {
    return this.#send({ method, params });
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
    void this.#send({ id, method, params });
    return reply.promise.finally(() => withdrawn.removeEventListener("abort", withdraw));
  }

  async #receive(frame: string | null, handlers: Handlers): Promise<void> {
    if (frame === null)
      return this.#refuse(null, INVALID_REQUEST, `A message may have at most ${MAX_FRAME_BYTES / 1024 ** 2} MiB.`);
    if (frame.trim() === "") return;
    const message = parseBounded(frame);
    if (message === undefined) return this.#refuse(null, PARSE_ERROR, "The line is not JSON.");
    if (!isObject(message)) return this.#refuse(null, INVALID_REQUEST, "A message must be one JSON object.");

    const { method, params } = message;
    const id = typeof message.id === "string" || Number.isSafeInteger(message.id) ? (message.id as Id) : null;
    if (method === undefined && ("result" in message || "error" in message)) return this.#settle(id, message);
    if (message.jsonrpc !== "2.0" || typeof method !== "string" || (id === null && message.id != null))
      return this.#refuse(id, INVALID_REQUEST, "The message is not a JSON-RPC 2.0 request.");
    if (!("id" in message)) return handlers.notification(method, params);
    try {
      await this.#send({ id, result: await handlers.request(method, params) });
    } catch (error) {
      const { code, message, data } = error instanceof RpcError ? error : new RpcError(INTERNAL_ERROR, "It failed.");
      await this.#refuse(id, code, message, data);
    }
  }

  #settle(id: Id, reply: Record<string, unknown>): void {
    const asked = this.#asked.get(id);
    this.#asked.delete(id);
    if (reply.error == null) asked?.resolve(reply.result);
    else asked?.reject(new Error("The editor answered with an error."));
  }

  #refuse(id: Id, code: number, message: string, data?: unknown): Promise<void> {
    return this.#send({ id, error: { code, message, data } });
  }

  async #send(message: object): Promise<void> {
    if (!this.#output.writable) return;
    if (this.#output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)) return;
    this.#drained ??= once(this.#output, "drain", { signal: this.closed })
      .catch(ignore("nobody is left to wait for"))
      .finally(() => {
        this.#drained = undefined;
      });
    await this.#drained;
  }
}
