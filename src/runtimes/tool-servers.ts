import { isObject } from "../model/json.ts";
import type { Launcher, RuntimeManifest } from "../model/manifest.ts";
import type { ToolServer } from "../model/tool-server.ts";

/** An MCP server, as an agent is told of it. */
export type ServerDescriptor = (
  | { transport: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { transport: "http" | "sse"; url: string }
) & {
  name: string;
  /** Set if Belay's gateway serves it: the tools that it lists, and how long a call may take with its approval. */
  gateway?: { tools: string[]; limitMs: number };
};

/** The transports that need no advertising. */
const BUILT_IN: Record<string, string[]> = {
  "acp-stdio": ["stdio"],
  "app-server": ["stdio", "http"],
  "http-server": ["stdio", "http", "sse"],
} satisfies Record<Launcher["adapter"], unknown>;

export function takesTransport(
  { adapter, capabilities }: RuntimeManifest,
  transport: ToolServer["transport"],
): boolean {
  const advertised = capabilities.mcpCapabilities;
  return BUILT_IN[adapter]?.includes(transport) || (isObject(advertised) && advertised[transport] === true);
}

/** Whether the gateway lists a tool that passes the test. */
export function someGatewayTool(servers: ServerDescriptor[], test: (server: string, tool: string) => boolean): boolean {
  return servers.some(({ name, gateway }) => gateway?.tools.some((tool) => test(name, tool)));
}

/** A tool's name as a model may be given it. */
export function modelName(tool: string): string {
  return tool.replace(/[^\w-]/g, "_");
}
