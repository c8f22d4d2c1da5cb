import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { BelayError } from "../model/error.ts";
import type { HttpEndpoint } from "../model/tool-server.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "./limits.ts";

type Server = HttpEndpoint & { name: string };

/** The client library would wait on for replies that a broken stream will never bring. */
interface Faults {
  /** The replies that are due may not come. */
  interrupt(reason: string): void;
  /** Nor will any other. */
  lose(reason: string): void;
}

export function httpTransport(server: Server, redactor: Redactor, { interrupt, lose }: Faults): Transport {
  const isSse = server.transport === "sse";
  const fetchBounded: FetchLike = async (url, init) => {
    // A redirect would send the call again, and the headers to an address that the user never named.
    const response = await fetch(url, { ...init, redirect: "error" });
    if (!response.body) return response;
    const isEvents = response.headers.get("content-type")?.startsWith("text/event-stream") ?? false;
    const { readable, writable } = boundMessages(isEvents);
    const piped = response.body.pipeTo(writable).then(
      () => undefined,
      (error: unknown) => (error instanceof RangeError ? error.message : "its connection broke off"),
    );
    // With SSE one stream is the whole session. With Streamable HTTP the replies come to the POSTs.
    if (isEvents && isSse) void piped.then((fault) => lose(fault ?? "it closed its connection"));
    else if (isEvents && init?.method === "POST") void piped.then((fault) => fault && interrupt(fault));
    return new Response(readable, response);
  };
  const options = { fetch: fetchBounded, requestInit: { headers: readHeaders(server, redactor) } };
  return new (isSse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(server.url), options);
}

function readHeaders({ name: server, headers }: Server, redactor: Redactor): [string, string][] {
  return headers.map(({ name, prefix, variable }) => {
    const value = process.env[variable]?.trim();
    if (!value) {
      const message = `Tool server "${server}" takes its ${name} header from ${variable}, which is not set.`;
      throw new BelayError("tool-server-failed", message, `set ${variable}.`);
    }
    // A value such as "Bearer abc" may be quoted without its first word.
    redactor.learn([value, value.slice(value.indexOf(" ") + 1)]);
    return [name, prefix + value];
  });
}

/** Fails once one message is too large. In a stream of events, an empty line ends a message. */
function boundMessages(isEvents: boolean): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > MAX_MESSAGE_BYTES) throw new RangeError(tooLarge("its reply", MAX_MESSAGE_BYTES));
      if (isEvents && /\n\r?\n/.test(Buffer.from(chunk).toString("latin1"))) size = 0;
      controller.enqueue(chunk);
    },
  });
}
