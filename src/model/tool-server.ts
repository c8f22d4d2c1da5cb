/** A header's value is `prefix`, then the variable's, which is read at dispatch and never stored. */
interface Header {
  name: string;
  prefix: string;
  variable: string;
}

export type StdioEndpoint = { transport: "stdio"; command: string; args: string[]; env: string[] };
export type HttpEndpoint = { transport: "http" | "sse"; url: string; headers: Header[] };

/** One MCP server, as the user defined it. It holds the names of variables, and none of their values. */
export type ToolServer = (StdioEndpoint | HttpEndpoint) & { name: string; deny: string[]; ask: string[] };

/** `native` hands the server itself to the agent. */
export type CatalogEntry = ToolServer & { route: "native" | "gateway" };

/** What the gateway did with one call. */
export interface GatewayPayloads {
  /** From here on the server may have acted on it. */
  "gateway.sent": { callId: string; server: string; tool: string; input: unknown };
  /** `unanswered` leaves open whether it did. */
  "gateway.finished": {
    callId: string;
    server: string;
    tool: string;
    status: "completed" | "failed" | "unanswered";
    reason: string | null;
    durationMs: number;
  };
  "gateway.refused": { server: string; tool: string; reason: string };
}

/** Any of them may hold a credential. */
export function variablesOf(server: ToolServer): string[] {
  return server.transport === "stdio" ? server.env : server.headers.map(({ variable }) => variable);
}

/** What is stored as it was written: a command and its arguments, or an address. */
export function wordsOf(server: ToolServer): string[] {
  return server.transport === "stdio" ? [server.command, ...server.args] : [server.url];
}
