import type { McpLocalConfig, McpRemoteConfig } from "@opencode-ai/sdk/v2/types";
import * as z from "zod";
import { BelayError } from "../../model/error.ts";
import { modelName, type ServerDescriptor, someGatewayTool } from "../tool-servers.ts";
import { parseReply, text } from "../wire.ts";
import type { Context } from "./context.ts";
import { kindOf } from "./tools.ts";

const statuses = z.record(z.string(), z.object({ status: z.string(), error: text }));

/** They last as long as the process, and reach no settings file. */
export async function addToolServers({ server, profile }: Context, servers: ServerDescriptor[]): Promise<void> {
  for (const descriptor of servers) {
    const { name } = descriptor;
    const reply = await server.send("POST", "/mcp", { name, config: configOf(descriptor) });
    const { status = "missing", error = status } = parseReply(profile, "POST /mcp", statuses, reply)[name] ?? {};
    if (status === "connected") continue;
    const message = `Tool server "${name}" did not start in ${profile.label}: ${error}`;
    throw new BelayError("tool-server-failed", message, `check \`toolServers.${name}\` in your settings.`);
  }
}

/** The permission that is asked for, and the call that the request points to, must both be a gateway's tool. */
export function isGatewayCall(
  servers: ServerDescriptor[],
  permission: string,
  calledTool: string | undefined,
): boolean {
  return (
    permission === calledTool &&
    kindOf(permission) === "other" &&
    someGatewayTool(servers, (server, tool) => permission === `${server}_${modelName(tool)}`)
  );
}

function configOf(server: ServerDescriptor): McpLocalConfig | McpRemoteConfig {
  if (server.transport !== "stdio") return { type: "remote", url: server.url, oauth: false };
  const command = [server.command, ...server.args];
  // OpenCode would give up on a call that is still waiting for a person.
  return { type: "local", command, environment: server.env, timeout: server.gateway?.limitMs };
}
