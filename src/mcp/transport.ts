import { setImmediate } from "node:timers/promises";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  InitializeRequestSchema,
  isJSONRPCRequest,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { idOf, type Message, type ServerChannel } from "../runtimes/server-channel.ts";

export const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;

/** The SDK would report their bad parameters as an internal error. */
const REQUESTS = new Map<string, z.ZodType>([
  ["initialize", InitializeRequestSchema],
  ["tools/list", ListToolsRequestSchema],
  ["tools/call", CallToolRequestSchema],
]);

/** The SDK's own transport does not answer a line that it cannot read. */
export class ChannelTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #channel: ServerChannel;

  constructor(channel: ServerChannel) {
    this.#channel = channel;
  }

  async start(): Promise<void> {}

  send(message: JSONRPCMessage): Promise<void> {
    return this.#channel.send(message);
  }

  async close(): Promise<void> {
    this.onclose?.();
  }

  /** Resolves once the input has ended, and the handler of each request has been called. */
  async read(): Promise<void> {
    await this.#channel.serve((json) => this.#receive(json));
    // The SDK calls a handler a few promises after it gets the request.
    await setImmediate();
  }

  async #receive(json: Message): Promise<void> {
    const message = JSONRPCMessageSchema.safeParse(json).data;
    if (!message)
      return this.#channel.refuse(idOf(json), ErrorCode.InvalidRequest, "The line is not one JSON-RPC 2.0 message.");
    const fault = isJSONRPCRequest(message) && REQUESTS.get(message.method)?.safeParse(message).error;
    if (fault) return this.#channel.refuse(idOf(json), ErrorCode.InvalidParams, z.prettifyError(fault));
    this.onmessage?.(message);
  }
}
