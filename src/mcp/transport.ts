import { once } from "node:events";
import type { Writable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  InitializeRequestSchema,
  isJSONRPCRequest,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  ListToolsRequestSchema,
  RequestIdSchema,
} from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import { ignore } from "../diagnostics/log.ts";
import { MAX_LINE_MIB, type Oversized, splitLines } from "./lines.ts";

/** The SDK would report their bad parameters as an internal error. */
const REQUESTS = new Map<string, z.ZodType>([
  ["initialize", InitializeRequestSchema],
  ["tools/list", ListToolsRequestSchema],
  ["tools/call", CallToolRequestSchema],
]);

const identified = z.object({ id: RequestIdSchema });

/** One message a line. The SDK's own transport does not answer a line that it cannot read. */
export class LineTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #output: Writable;

  constructor(output: Writable) {
    this.#output = output;
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    this.#write(message);
  }

  async close(): Promise<void> {
    this.onclose?.();
  }

  /** Resolves when the input ends. */
  async read(input: AsyncIterable<Buffer>): Promise<void> {
    try {
      for await (const line of splitLines(input)) {
        this.#receive(line);
        // Replies would pile up for a client that asks and never reads.
        if (this.#output.writableNeedDrain) await once(this.#output, "drain");
      }
    } catch (error) {
      ignore("a broken pipe means that the client has gone")(error);
    }
  }

  #receive(line: string | Oversized): void {
    if (typeof line !== "string") {
      this.#refuse(line.id, ErrorCode.InvalidRequest, `The message is larger than the limit of ${MAX_LINE_MIB} MiB.`);
      return;
    }
    if (line.trim() === "") return;
    const json = parseJson(line);
    const message = JSONRPCMessageSchema.safeParse(json).data;
    const fault = isJSONRPCRequest(message) && REQUESTS.get(message.method)?.safeParse(message).error;
    const id = identified.safeParse(json).data?.id ?? null;
    if (json === undefined) this.#refuse(null, ErrorCode.ParseError, "The line is not JSON.");
    else if (!message) this.#refuse(id, ErrorCode.InvalidRequest, "The line is not one JSON-RPC 2.0 message.");
    else if (fault) this.#refuse(id, ErrorCode.InvalidParams, z.prettifyError(fault));
    else this.onmessage?.(message);
  }

  #refuse(id: string | number | null, code: ErrorCode, message: string): void {
    this.#write({ jsonrpc: "2.0", id, error: { code, message } });
  }

  #write(message: object): void {
    this.#output.write(`${JSON.stringify(message)}\n`);
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
