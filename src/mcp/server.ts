import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { readHomeSettings } from "../config/home-settings.ts";
import { ignore, logError } from "../diagnostics/log.ts";
import { withBothEnds } from "../model/abridge.ts";
import type { Actor } from "../model/actor.ts";
import { isAbort, isRefusal, toProblem } from "../model/error.ts";
import { VERSION } from "../model/version.ts";
import { Client } from "../operations/client.ts";
import { parseFields } from "../operations/input.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { ServerChannel } from "../runtimes/server-channel.ts";
import type { Store } from "../store/store.ts";
import { INSTRUCTIONS, listTools, TOOLS } from "./catalog.ts";
import { findReach } from "./reach.ts";
import type { Call, Tool } from "./tool.ts";
import { ChannelTransport } from "./transport.ts";
import { wordRemedy } from "./words.ts";

const MAX_ERROR_CHARACTERS = 4000;

interface Options extends Pick<Call, "commandFor"> {
  /** Its repository, if it is in one, is in reach. */
  folder: string;
  channel: ServerChannel;
}

/** Resolves once the channel has closed and every call has ended. Waits end with the channel, and other calls finish. */
export async function serveMcp(store: Store, { folder, channel, commandFor }: Options): Promise<void> {
  const calls = new Set<Promise<CallToolResult>>();
  const server = new Server(
    { name: "belay", version: VERSION },
    { capabilities: { tools: { listChanged: true } }, instructions: INSTRUCTIONS },
  );
  let listedDelivery: boolean | undefined;

  server.setRequestHandler(ListToolsRequestSchema, () => {
    listedDelivery = mayDeliver(store);
    return { tools: listTools(listedDelivery) };
  });

  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
    const tool = TOOLS.get(params.name);
    if (!tool) throw invalidParams(`There is no tool "${params.name}".`);
    if (listedDelivery !== undefined && listedDelivery !== mayDeliver(store)) {
      listedDelivery = undefined;
      server.sendToolListChanged().catch(ignore("the call does not depend on it"));
    }
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const reportProgress = (message: string): void => {
      if (progressToken === undefined) return;
      sendNotification({
        method: "notifications/progress",
        params: { progressToken, progress: ++progress, message },
      }).catch(ignore("the result does not depend on it"));
    };
    const args = parseArguments(tool, params.arguments);
    const call = callTool(store, folder, tool, args, { signal, gone: channel.closed, reportProgress, commandFor });
    calls.add(call);
    return call.finally(() => calls.delete(call));
  });

  const transport = new ChannelTransport(channel);
  await server.connect(transport);
  await transport.read();
  await Promise.allSettled(calls);
}

/** The settings are read for each call, so that a change to them needs no restart. */
async function callTool(
  store: Store,
  folder: string,
  tool: Tool,
  args: Record<string, unknown>,
  request: Omit<Call, "client" | "reach">,
): Promise<CallToolResult> {
  let client: Client | undefined;
  try {
    const settings = readHomeSettings(store.home);
    const reach = await findReach(folder, settings);
    const actor: Actor = { kind: "agent", name: "mcp", granted: settings.mcp.deliver ? ["deliver"] : undefined };
    client = new Client(store, actor, { scope: reach.scope });
    const result = await tool.run(args, { ...request, client, reach });
    return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: { ...result } };
  } catch (thrown) {
    if (!isRefusal(thrown) && !isAbort(thrown)) logError("a tool call", thrown);
    const problem = redactorFor().data(toProblem(thrown));
    const error = {
      code: problem.code,
      message: shortened(problem.message),
      next: shortened(wordRemedy(problem, { ...request, client }, Object.keys(tool.input))),
      refused: isRefusal(thrown),
    };
    // Clients check structured content against the tool's schema, also that of an error.
    return { content: [{ type: "text", text: JSON.stringify({ error }) }], isError: true };
  }
}

function parseArguments(tool: Tool, given: unknown = {}): Record<string, unknown> {
  try {
    return parseFields(tool.input, given);
  } catch (error) {
    throw invalidParams(`${toProblem(error).message} The tool takes ${Object.keys(tool.input).join(", ")}.`);
  }
}

/** The SDK sends an error's `code`. Its own class would repeat that in the message. */
function invalidParams(message: string): Error {
  return Object.assign(new Error(shortened(message)), { code: ErrorCode.InvalidParams });
}

function shortened(text: string): string {
  return withBothEnds(text, MAX_ERROR_CHARACTERS);
}

function mayDeliver(store: Store): boolean {
  try {
    return Boolean(readHomeSettings(store.home).mcp.deliver);
  } catch {
    // The tools are still listed, and each call says what is wrong with the settings.
    return false;
  }
}
