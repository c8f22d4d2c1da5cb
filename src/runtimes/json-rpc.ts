import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { logError, trace } from "../diagnostics/log.ts";
import { BelayError } from "../model/error.ts";
import { isObject } from "../model/json.ts";
import { within } from "../process/time.ts";
import type { AgentStreams } from "./adapter.ts";
import { readLines } from "./lines.ts";
import { agentExited } from "./profile.ts";
import { parseBounded } from "./wire.ts";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

/** An error reply, in either direction. */
export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export interface RpcHandlers {
  request(method: string, params: unknown, withdrawn: AbortSignal): Promise<unknown>;
  notification(method: string, params: unknown): void;
  /** A line that is no message, or that answers no request. */
  noise(text: string): void;
  ready(): Promise<void>;
}

type Id = string | number;

const errorReply = z.object({
  code: z.number().catch(INTERNAL_ERROR),
  message: z.string().catch(""),
  data: z.unknown().optional(),
});

/** JSON-RPC 2.0 over lines. Every request from the other side gets exactly one reply. */
export class JsonRpcPeer {
  readonly drained: Promise<void>;
  readonly #streams: Pick<AgentStreams, "stdin" | "stdout">;
  readonly #handlers: RpcHandlers;
  readonly #outgoing = new Map<Id, { resolve(result: unknown): void; reject(error: unknown): void }>();
  readonly #incoming = new Map<Id, AbortController>();
  #nextId = 0;
  #heardAt = 0;
  #closedBy: unknown;

  constructor(streams: Pick<AgentStreams, "stdin" | "stdout">, handlers: RpcHandlers) {
    this.#streams = streams;
    this.#handlers = handlers;
    this.drained = this.#read();
  }

  request(method: string, params: object): Promise<unknown> {
    if (this.#closedBy) return Promise.reject(this.#closedBy);
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      this.#outgoing.set(id, { resolve, reject });
      this.#send({ id, method, params });
    });
  }

  notify(method: string, params: object): void {
    this.#send({ method, params });
  }

  /** Fails every request, now and later, because no reply is going to come. */
  abandon(reason: unknown): void {
    this.#closedBy ??= reason;
    for (const { reject } of this.#outgoing.values()) reject(this.#closedBy);
  }

  /** The other side no longer wants a reply to its request. */
  withdraw(id: Id): void {
    this.#incoming.get(id)?.abort();
  }

  /** Resolves once nothing has arrived for `quietMs`, or after `limitMs`. */
  async untilQuiet(quietMs: number, limitMs: number): Promise<void> {
    const deadline = performance.now() + limitMs;
    while (!this.#closedBy) {
      const wait = Math.min(this.#heardAt + quietMs, deadline) - performance.now();
      if (wait <= 0) return;
      await within(wait, this.drained);
      // Lets output that arrived while this process was busy be read before it is called silence.
      await sleep(0);
    }
  }

  async #read(): Promise<void> {
    try {
      for await (const lines of readLines(this.#streams.stdout)) {
        for (const line of lines) this.#receive(line);
        await this.#handlers.ready();
        this.#heardAt = performance.now();
      }
    } catch (error) {
      if (error instanceof BelayError) this.#closedBy = error;
    }
    this.abandon(agentExited());
  }

  #receive(line: string): void {
    // A banner or an escape code with no line break of its own ends up in front of the next frame.
    const start = line.startsWith("{") ? 0 : Math.max(0, line.search(/\{\s*"/));
    const message = parseObject(line.slice(start));
    // Never the content: a secret may be split across messages.
    trace(() => `from the agent: ${message?.method ?? `reply ${message?.id}`}, ${line.length} characters`);
    if (!message || !this.#dispatch(message)) this.#noise(line);
    else if (start > 0) this.#noise(line.slice(0, start));
  }

  /** Narrowed by hand and not by a schema, because every streamed chunk passes here. */
  #dispatch(message: Record<string, unknown>): boolean {
    const { method, params } = message;
    const id = typeof message.id === "string" || typeof message.id === "number" ? message.id : undefined;
    if (typeof method === "string") {
      if (id === undefined) this.#notice(method, params);
      else void this.#answer(id, method, params);
      return true;
    }
    const error = errorReply.safeParse(message.error).data;
    const waiting = id !== undefined && (error || "result" in message) && this.#outgoing.get(id);
    if (!waiting) return false;
    this.#outgoing.delete(id);
    if (error) waiting.reject(new RpcError(error.code, error.message, error.data));
    else waiting.resolve(message.result);
    return true;
  }

  #notice(method: string, params: unknown): void {
    try {
      this.#handlers.notification(method, params);
    } catch (error) {
      logError("reading a message of the agent", error);
      // One message must not cost the run. Its text is left out, because it may hold part of a secret.
      this.#noise(`Belay could not read a ${method} message.`);
    }
  }

  async #answer(id: Id, method: string, params: unknown): Promise<void> {
    const withdrawal = new AbortController();
    this.#incoming.set(id, withdrawal);
    try {
      this.#send({ id, result: await this.#handlers.request(method, params, withdrawal.signal) });
    } catch (error) {
      if (!(error instanceof RpcError)) logError("answering the agent", error);
      const { code, message } = error instanceof RpcError ? error : new RpcError(INTERNAL_ERROR, "Internal error");
      this.#send({ id, error: { code, message } });
    } finally {
      this.#incoming.delete(id);
    }
  }

  #noise(text: string): void {
    if (text.trim() !== "") this.#handlers.noise(text);
  }

  #send(message: { id?: Id; method?: string; [field: string]: unknown }): void {
    trace(() => `to the agent: ${message.method ?? "reply"} ${message.id ?? ""}`);
    if (this.#streams.stdin.writable) this.#streams.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}

function parseObject(text: string): Record<string, unknown> | undefined {
  const value = parseBounded(text);
  return isObject(value) ? value : undefined;
}
