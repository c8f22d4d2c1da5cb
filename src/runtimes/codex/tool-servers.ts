import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { type ServerDescriptor, someGatewayTool } from "../tool-servers.ts";

const itemReport = z.object({
  threadId: z.string(),
  item: z.object({
    type: z.literal("mcpToolCall"),
    id: z.string(),
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown().optional(),
  }),
});
const toolApproval = z.object({
  threadId: z.string(),
  serverName: z.string(),
  _meta: z.object({ codex_approval_kind: z.literal("mcp_tool_call"), tool_params: z.unknown().optional() }),
});

/** For a thread's `config`. Codex forgets these when it resumes or forks, so they are sent each time. */
export function serverConfig(servers: ServerDescriptor[]): Record<string, unknown> {
  return Object.fromEntries(
    servers.map((server) => [
      `mcp_servers.${server.name}`,
      {
        ...(server.transport === "stdio"
          ? { command: server.command, args: server.args, env: server.env }
          : { url: server.url }),
        enabled: true,
        // The thread then does not open without it.
        required: true,
        // Codex would give up on a call that is still waiting for a person.
        tool_timeout_sec: server.gateway && server.gateway.limitMs / 1000,
      },
    ]),
  );
}

/** Tells which requests are for a tool of the gateway. */
export class GatewayCalls {
  readonly #servers: ServerDescriptor[];
  readonly #unfinished = new Map<string, z.infer<typeof itemReport>>();

  constructor(servers: ServerDescriptor[]) {
    this.#servers = servers;
  }

  observe(method: string, params: unknown): void {
    const call = (method === "item/started" || method === "item/completed") && itemReport.safeParse(params).data;
    if (!call) return;
    if (method === "item/started") this.#unfinished.set(call.item.id, call);
    else this.#unfinished.delete(call.item.id);
  }

  /** A request names no item, so it is joined to one by its thread, server and arguments, once. */
  covers(method: string, params: unknown): boolean {
    const request = method === "mcpServer/elicitation/request" && toolApproval.safeParse(params).data;
    if (!request) return false;
    const earlier = [...this.#unfinished.values()].find(
      ({ threadId, item }) =>
        threadId === request.threadId &&
        item.server === request.serverName &&
        isDeepStrictEqual(item.arguments ?? {}, request._meta.tool_params ?? {}) &&
        someGatewayTool(this.#servers, (server, tool) => server === item.server && tool === item.tool),
    );
    return earlier !== undefined && this.#unfinished.delete(earlier.item.id);
  }
}
