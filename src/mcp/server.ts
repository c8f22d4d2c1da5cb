import type { Writable } from "node:stream";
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
import type { Store } from "../store/store.ts";
import { INSTRUCTIONS, listTools, TOOLS } from "./catalog.ts";
import { findReach } from "./reach.ts";
import type { Call, Tool } from "./tool.ts";
import { LineTransport } from "./transport.ts";
import { wordRemedy } from "./words.ts";

const MAX_ERROR_CHARACTERS = 4000;

interface Options extends Pick<Call, "commandFor"> {
  /** Its repository, if it is in one, is in reach. */
  folder: string;
  input: AsyncIterable<Buffer>;
  output: Writable;
}

/** Resolves when the input ends. Waits then end, and other calls that are under way are still answered. */
export async function serveMcp(store: Store, { folder, input, output, commandFor }: Options): Promise<void> {
  const gone = new AbortController();
  const server = new Server(
    { name: "belay", version: VERSION },
    { capabilities: { tools: { listChanged: true } }, instructions: INSTRUCTIONS },
  );
  let listedDelivery: boolean | undefined;

  server.setRequestHandler(ListToolsRequestSchema, () => {
    listedDelivery = mayDeliver(store);
    return { tools: listTools(listedDelivery) };
  });

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification }) => {
    const tool = TOOLS.get(params.name);
    if (!tool) throw invalidParams(`There is no tool "${params.name}".`);
    if (listedDelivery !== undefined && listedDelivery !== mayDeliver(store)) {
      listedDelivery = undefined;
      await server.sendToolListChanged();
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
    return callTool(store, folder, tool, args, { signal, gone: gone.signal, reportProgress, commandFor });
  });

  const transport = new LineTransport(output);
  await server.connect(transport);
  await transport.read(input);
  gone.abort();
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
