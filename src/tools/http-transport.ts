import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, isJSONRPCRequest } from "@modelcontextprotocol/sdk/types.js";
import { BelayError } from "../model/error.ts";
import type { HttpEndpoint } from "../model/tool-server.ts";
import { fetchOutside } from "../sandbox/outgoing.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { MAX_MESSAGE_BYTES, tooLarge } from "./limits.ts";

type Server = HttpEndpoint & { name: string };

/** The client library would wait on for replies that a broken stream will never bring. */
interface Faults {
  /** The replies that are due may not come. */
  interrupt(reason: string): void;
  /** Nor will any other. */
  lose(reason: string): void;
  /** Why the server turned a request away, and the fix. The library's own error would hide both. */
  diagnose(diagnosis: Diagnosis): void;
}

export interface Diagnosis {
  cause: string;
  hint: string;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const HUNG_UP = "it closed its connection";

export function httpTransport(server: Server, redactor: Redactor, { interrupt, lose, diagnose }: Faults): Transport {
  const isSse = server.transport === "sse";
  const fetchBounded: FetchLike = async (url, init) => {
    const response = await fetchOutside(url, { ...init, redirect: "manual" });
    const isPost = init?.method === "POST";
    const diagnosis = diagnosisOf(server, response.status);
    // With Streamable HTTP a server may refuse the GET, and work all the same.
    if (diagnosis && (isSse || isPost)) diagnose(diagnosis);
    // A redirect would send the call again, and the headers to an address that the user never named.
    if (REDIRECTS.includes(response.status)) {
      await response.body?.cancel();
      throw new Error(diagnosis?.cause);
    }
    if (!response.body) return response;
    const isEvents = response.headers.get("content-type")?.startsWith("text/event-stream") ?? false;
    const { readable, writable } = boundMessages(isEvents);
    const piped = response.body.pipeTo(writable).then(
      () => undefined,
      (error: unknown) => (error instanceof RangeError ? error.message : "its connection broke off"),
    );
    // With SSE one stream is the whole session. With Streamable HTTP the replies come to the POSTs.
    if (isEvents && isSse) void piped.then((fault) => lose(fault ?? HUNG_UP));
    if (!isEvents || isSse || !isPost) return new Response(readable, response);
    void piped.then((fault) => fault && interrupt(fault));
    return new Response(readable.pipeThrough(ensureReply(JSON.parse(String(init.body)))), response);
  };
  const options = { fetch: fetchBounded, requestInit: { headers: readHeaders(server, redactor) } };
  return new (isSse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(server.url), options);
}

function diagnosisOf({ name, headers }: Server, status: number): Diagnosis | undefined {
  if (REDIRECTS.includes(status)) {
    const hint = `set \`toolServers.${name}.url\` to the server's final address.`;
    return { cause: `it answered with a redirect (HTTP ${status}), which Belay does not follow.`, hint };
  }
  if (status !== 401 && status !== 403) return undefined;
  const setting = `\`toolServers.${name}.headers\``;
  const variables = headers.map(({ variable }) => variable).join(", ");
  return variables
    ? { cause: `it refused the credential (HTTP ${status}).`, hint: `check ${variables}, and ${setting}.` }
    : { cause: `it wants authentication (HTTP ${status}).`, hint: `send a token from a variable, under ${setting}.` };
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

/**
 * Ends a request's stream with a reply that says that none came. The client drops it if the real one did.
 * A stream whose events have ids is left alone, because the client fetches the rest of it.
 */
function ensureReply(request: unknown): TransformStream<Uint8Array, Uint8Array> {
  let resumable = false;
  return new TransformStream({
    transform(chunk, controller) {
      resumable ||= /^id:/m.test(Buffer.from(chunk).toString("latin1"));
      controller.enqueue(chunk);
    },
    flush(controller) {
      if (resumable || !isJSONRPCRequest(request)) return;
      const reply = { jsonrpc: "2.0", id: request.id, error: { code: ErrorCode.RequestTimeout, message: HUNG_UP } };
      controller.enqueue(Buffer.from(`\n\ndata: ${JSON.stringify(reply)}\n\n`));
    },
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
