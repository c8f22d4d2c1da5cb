import type { McpServer } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { type ServerDescriptor, someGatewayTool } from "../tool-servers.ts";
import { anyObject, maybe, text } from "../wire.ts";

const report = z.object({
  toolCallId: z.string().min(1),
  title: text,
  kind: text,
  status: text,
  rawInput: maybe(anyObject),
  _meta: maybe(anyObject),
});
const permission = z.object({ sessionId: z.string(), toolCall: report });

/** What an agent has said of a tool call. */
export type ReportedCall = z.infer<typeof report>;
/** Whether a call is to this tool of this server, by one agent's own way of saying so. */
export type ToolIdentity = (call: ReportedCall, server: string, tool: string) => boolean;

export function toMcpServer(server: ServerDescriptor): McpServer {
  const { name, transport } = server;
  if (transport !== "stdio") return { type: transport, name, url: server.url, headers: [] };
  const env = Object.entries(server.env).map(([variable, value]) => ({ name: variable, value }));
  return { name, command: server.command, args: server.args, env };
}

/** Tells which permission requests are for a tool of the gateway. */
export class GatewayCalls {
  readonly #servers: ServerDescriptor[];
  readonly #identity: ToolIdentity;
  readonly #unfinished = new Map<string, ReportedCall>();

  constructor(servers: ServerDescriptor[], identity: ToolIdentity) {
    this.#servers = servers;
    this.#identity = identity;
  }

  /** Takes each update of the session's own turn. */
  observe(update: unknown): void {
    const call = report.safeParse(update).data;
    if (!call) return;
    const { toolCallId, status } = call;
    if (status === "completed" || status === "failed") this.#unfinished.delete(toolCallId);
    else this.#unfinished.set(toolCallId, merge(this.#unfinished.get(toolCallId), call));
  }

  /** The earlier call must prove it, once. The request can only disprove it, and its title counts for nothing. */
  covers(params: unknown, sessionId: string): boolean {
    const request = permission.safeParse(params).data;
    const earlier = request?.sessionId === sessionId && this.#unfinished.get(request.toolCall.toolCallId);
    if (!earlier) return false;
    this.#unfinished.delete(earlier.toolCallId);
    const both = [earlier, merge(earlier, { ...request.toolCall, title: undefined })];
    return someGatewayTool(this.#servers, (server, tool) =>
      both.every((call) => (call.kind ?? "other") === "other" && this.#identity(call, server, tool)),
    );
  }
}

function merge(before: ReportedCall | undefined, update: ReportedCall): ReportedCall {
  return {
    toolCallId: update.toolCallId,
    title: update.title ?? before?.title,
    kind: update.kind ?? before?.kind,
    rawInput: update.rawInput ?? before?.rawInput,
    _meta: { ...before?._meta, ...update._meta },
  };
}
