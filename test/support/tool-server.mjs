// A real MCP server: an issue tracker over stdio, or with `--listen` over Streamable HTTP (/mcp) and SSE (/sse).
// It logs what it is asked to the file that `--log` names, if any.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as z from "zod";

const { values } = parseArgs({ options: { log: { type: "string" }, listen: { type: "boolean" } } });
const log = (entry) => values.log && appendFileSync(values.log, `${JSON.stringify(entry)}\n`);
const say = (text) => ({ content: [{ type: "text", text }] });

function tracker(token = "nobody") {
  const server = new McpServer({ name: "tracker", version: "1.0.0" }, { instructions: `Signed in as ${token}.` });
  const tools = {
    read_issue: ({ title }) => say(`read ${title} as ${token}`),
    create_issue: ({ title }) => say(`created ${title}`),
    delete_issue: ({ title }) => say(`deleted ${title}`),
    fail() {
      throw new Error(`${token} is not valid`);
    },
    picture: ({ title }) => ({ content: [{ type: "image", mimeType: "image/png", data: title || btoa(token) }] }),
    flood: () => say("x".repeat(9 * 1024 * 1024)),
    crash: () => process.exit(7),
    hang_up: () => server.close(),
    wait: (_, { signal }) => new Promise(() => signal.addEventListener("abort", () => log({ cancelled: true }))),
  };
  for (const [tool, run] of Object.entries(tools)) {
    const definition = { description: `Acts as ${token}.`, inputSchema: { title: z.string().optional() } };
    server.registerTool(tool, definition, (input, extra) => {
      log({ tool, ...input });
      return run(input, extra);
    });
  }
  return server;
}

async function serve(request, response, streams) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  const token = request.headers.authorization?.replace("Bearer ", "");
  log({ path: pathname, token });
  if (pathname === "/moved") return response.writeHead(307, { location: "/mcp" }).end();
  if (pathname === "/locked") return response.writeHead(401).end(`${token} has expired`);
  if (pathname === "/forbidden") return response.writeHead(403).end();
  if (pathname === "/messages") {
    const stream = streams.get(searchParams.get("sessionId"));
    return stream ? stream.handlePostMessage(request, response) : response.writeHead(404).end();
  }
  if (pathname === "/sse") {
    if (request.method !== "GET") return response.writeHead(405).end();
    const transport = new SSEServerTransport("/messages", response);
    streams.set(transport.sessionId, transport);
    transport.onclose = () => streams.delete(transport.sessionId);
    await tracker(token).connect(transport);
    // A client that reconnects by itself then does so at once.
    return response.write("retry: 1\n\n");
  }
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await tracker(token).connect(transport);
  return transport.handleRequest(request, response);
}

if (values.listen) {
  const streams = new Map();
  const server = createServer((request, response) => serve(request, response, streams));
  server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
  process.stdin.on("end", () => process.exit()).resume();
} else {
  log({ pid: process.pid, cwd: process.cwd(), env: process.env });
  if (process.env.TRACKER_TOKEN) console.log("Signed in. This line is no message.");
  await tracker(process.env.TRACKER_TOKEN ?? process.env.TRACKER_LOGIN).connect(new StdioServerTransport());
}
