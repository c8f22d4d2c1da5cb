import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { ignore, logError } from "../diagnostics/log.ts";
import { isObject } from "../model/json.ts";
import { INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR } from "./json-rpc.ts";
import { type Oversized, splitLines } from "./lines.ts";
import { parseBounded } from "./wire.ts";

export type Id = string | number | null;
export type Message = Record<string, unknown>;
type Receiver = (message: Message) => Promise<void>;

// Clients put a message's id before its content or after it.
const ID = String.raw`"id"\s*:\s*(?:(-?\d{1,15})|"([^"\\]*)")\s*`;
const OTHER = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*`;
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${OTHER},\s*)*${ID},`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}(?:,\s*${OTHER})*\}\s*$`);
const REPLY = new RegExp(String.raw`^\s*\{\s*(?:(?:${OTHER}|${ID}),\s*)*"(?:result|error)"`);

/**
 * A server's end of JSON-RPC 2.0 over lines. `JsonRpcPeer` forgives an agent's noise and gives up at a line that is too
 * long, whereas a server must answer each with an error and go on.
 */
export class ServerChannel {
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #limit: number;
  readonly #closing = new AbortController();
  readonly #handling = new Set<Promise<void>>();
  #drained: Promise<unknown> | undefined;

  /** `limit` is the most bytes that a message may have. */
  constructor(input: Readable, output: Writable, limit: number) {
    this.#input = input;
    this.#output = output;
    this.#limit = limit;
    output.on("error", () => this.close());
  }

  /** Aborts once nothing more is read. Replies are still written. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Resolves once the input has ended, and `receive` has finished with every message. */
  async serve(receive: Receiver): Promise<void> {
    try {
      for await (const line of splitLines(this.#input, this.#limit)) {
        const handling = typeof line === "string" ? this.#read(line, receive) : this.#drop(line, receive);
        this.#handling.add(handling);
        void handling.then(() => this.#handling.delete(handling));
        // Only at a real backlog, so that a cancel still gets through while output streams to a slow client.
        if (this.#output.writableLength > this.#limit) await this.#drained;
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
  }

  /** Resolves once the client can take more. */
  async send(message: object): Promise<void> {
    if (!this.#output.writable) return;
    if (this.#output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)) return;
    this.#drained ??= once(this.#output, "drain", { signal: this.closed })
      .catch(ignore("nobody is left to wait for"))
      .finally(() => {
        this.#drained = undefined;
      });
    await this.#drained;
  }

  refuse(id: Id, code: number, message: string, data?: unknown): Promise<void> {
    return this.send({ id, error: { code, message, data } });
  }

  async #read(line: string, receive: Receiver): Promise<void> {
    if (line.trim() === "") return;
    const message = parseBounded(line);
    if (message === undefined) return this.refuse(null, PARSE_ERROR, "The line is not JSON.");
    if (!isObject(message)) return this.refuse(null, INVALID_REQUEST, "A message must be one JSON object.");
    return this.#deliver(message, receive);
  }

  /** With its id, the call that waits fails at once and not by a timeout. */
  #drop({ head, tail }: Oversized, receive: Receiver): Promise<void> {
    const [, number, text = null] = ID_FIRST.exec(head) ?? ID_LAST.exec(tail) ?? [];
    const id = number === undefined ? text : Number(number);
    const error = { code: INVALID_REQUEST, message: `A message may have at most ${this.#limit / 1024 ** 2} MiB.` };
    // A reply's id is one of the server's own. Answering it would fail whichever of the client's calls has the same.
    if (id !== null && REPLY.test(head)) return this.#deliver({ jsonrpc: "2.0", id, error }, receive);
    return this.send({ id, error });
  }

  /** One message must not cost the connection. */
  async #deliver(message: Message, receive: Receiver): Promise<void> {
    try {
      await receive(message);
    } catch (error) {
      logError("handling a client's message", error);
      if ("method" in message && "id" in message) await this.refuse(idOf(message), INTERNAL_ERROR, "It failed.");
    }
  }
}

/** Null unless it has one that a reply can repeat. */
export function idOf({ id }: Message): Id {
  return typeof id === "string" || (typeof id === "number" && Number.isSafeInteger(id)) ? id : null;
}
