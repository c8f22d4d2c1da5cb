// An ACP agent that does what a test's script says. It logs every message that it gets, for the test to read.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const folder = process.argv[2];
const { default: script, data } = await import(pathToFileURL(join(folder, "script.mjs")));
const log = (entry) =>
  fs.appendFileSync(join(folder, "log.jsonl"), `${JSON.stringify({ ...entry, pid: process.pid })}\n`);
const history = () => fs.readFileSync(join(folder, "log.jsonl"), "utf8").trim().split("\n").map(JSON.parse);

const replies = new Map();
let nextId = 0;
let onCancel;
let late = "";

const agent = {
  fs,
  data,
  spawn,
  sessionId: undefined,
  cancelled: new Promise((resolve) => (onCancel = resolve)),
  /** How many times any process of this agent has had a method, this time included. */
  count: (method) => history().filter((entry) => entry.method === method).length,
  log: (note) => log({ note }),
  /** Resolves once the pipe has taken it, so a script feels backpressure. */
  raw: (bytes) => new Promise((resolve) => process.stdout.write(bytes, resolve)),
  frame: (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`,
  send: (message) => agent.raw(agent.frame(message)),
  update: (update) => agent.send({ method: "session/update", params: { sessionId: agent.sessionId, update } }),
  say: (text, more) => agent.update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text }, ...more }),
  think: (text, more) =>
    agent.update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text }, ...more }),
  /** Says it straight after the response to the request that is open, in the same write. */
  sayLate(text) {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
    late = agent.frame({ method: "session/update", params: { sessionId: agent.sessionId, update } });
  },
  write: (path, content) => fs.writeFileSync(path, content),
  request(method, params) {
    const id = `agent-${nextId++}`;
    void agent.send({ id, method, params: { sessionId: agent.sessionId, ...params } });
    return new Promise((resolve) => replies.set(id, resolve));
  },
  /** The id of the chosen option, or "cancelled". */
  async ask(toolCall, options = OPTIONS) {
    const { result } = await agent.request("session/request_permission", {
      toolCall: { toolCallId: "call", ...toolCall },
      options,
    });
    return result.outcome.optionId ?? result.outcome.outcome;
  },
  /** The session's MCP servers. */
  servers: [],
  connect: async (server = agent.servers[0]) => (await import("./mcp-client.mjs")).connectTo(server),
  /** Waits until the test opens the gate. */
  gate: (name) =>
    new Promise((resolve) => {
      log({ note: `at ${name}` });
      const timer = setInterval(() => fs.existsSync(join(folder, name)) && resolve(clearInterval(timer)), 10);
    }),
  hang() {
    log({ note: "hanging" });
    return new Promise(() => setInterval(() => {}, 1000));
  },
  fail(code, message, data) {
    throw { code, message, data };
  },
};

const OPTIONS = [
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

const open = (sessionId) => ({ sessionId, ...script.session });
const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: script.capabilities ?? { loadSession: true },
    authMethods: script.authMethods,
  }),
  "session/new": () => open(`session-${agent.count("session/new")}`),
  "session/fork": (_, { sessionId }) => open(`${sessionId}-fork`),
  "session/load": () => ({ ...script.session }),
  "session/resume": () => ({ ...script.session }),
  "session/close": () => ({}),
  "session/prompt": async (_, { prompt }) => ({
    stopReason: (await script.turn?.(agent, prompt[0].text)) ?? "end_turn",
  }),
  ...script.methods,
};

log({ note: "started", cwd: process.cwd(), env: process.env });
await script.start?.(agent);

createInterface({ input: process.stdin })
  .on("close", () => script.lingers || process.exit())
  .on("line", async (line) => {
    const message = JSON.parse(line);
    log(message);
    const { id, method, params } = message;
    if (!method) return replies.get(id)?.(message);
    if (method === "session/cancel") return onCancel("cancelled");
    agent.sessionId = params.sessionId;
    agent.briefing = params.prompt?.at(-1).text;
    agent.servers = params.mcpServers ?? agent.servers;
    try {
      const result = await (methods[method] ?? (() => agent.fail(-32601, "Method not found")))(agent, params);
      void agent.raw(agent.frame({ id, result }) + late);
      late = "";
    } catch (error) {
      void agent.send({ id, error: { code: error.code ?? -32603, message: error.message, data: error.data } });
    }
  });
