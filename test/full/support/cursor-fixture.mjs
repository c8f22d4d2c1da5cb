// Stands in for Cursor, which has no package to pin. It follows Cursor's documented ACP contract, and takes its steps
// from the scripted model so that the conformance suite can drive it like a real agent.
import { exec } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

if (process.argv.slice(2).join(" ") !== "acp") {
  console.log(process.argv[2] === "--version" ? "2026.01.01-fixture" : "Usage: cursor-agent acp [options]");
  process.exit();
}

const state = (name) => join(homedir(), ".cursor", name);
const { modelUrl } = JSON.parse(readFileSync(state("fixture.json"), "utf8"));
const MODELS = { default: [], thinker: ["low", "high"] };
const chosen = { model: "default", effort: "low", mode: "agent" };
const replies = new Map();
const cancel = new AbortController();
let [sessionId, history, picker, mcpServers] = ["", [], false, []];

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (update) => send({ method: "session/update", params: { sessionId, update } });
const say = (sessionUpdate, text) => update({ sessionUpdate, content: { type: "text", text } });
const request = (method, params, id = randomUUID()) =>
  new Promise((resolve) => send({ id, method, params }) !== null && replies.set(id, resolve));

const select = (id, category, values) => ({
  id,
  name: id,
  category,
  type: "select",
  currentValue: chosen[id],
  options: values.map((value) => ({ value, name: value })),
});
const effortOf = (model) =>
  picker && MODELS[model].length > 0 ? [select("effort", "thought_level", MODELS[model])] : [];
const options = () => ({
  configOptions: [
    select("model", "model", Object.keys(MODELS)),
    ...effortOf(chosen.model),
    select("mode", "mode", ["agent", "plan", "ask"]),
  ],
});

async function callMcpTool(toolCallId, { providerIdentifier, toolName, args }, mayCall) {
  const { connectTo } = await import("../../support/mcp-client.mjs");
  const client = await connectTo(mcpServers.find(({ name }) => name === providerIdentifier));
  const listed = (await client.listTools()).tools.some(({ name }) => name === toolName);
  const rawOutput = listed && (await mayCall()) ? await client.callTool({ name: toolName, arguments: args }) : "failed";
  await client.close();
  update({
    sessionUpdate: "tool_call_update",
    toolCallId,
    status: rawOutput.content ? "completed" : "failed",
    rawOutput,
  });
  return rawOutput;
}

async function useTool({ name, input }) {
  const toolCallId = randomUUID();
  if (name === "ask") {
    const questions = [
      { id: "q", prompt: input.question, options: input.options.map((label) => ({ id: `id-${label}`, label })) },
    ];
    return request("cursor/ask_question", { toolCallId, questions });
  }
  const edit = {
    kind: "edit",
    title: "Edit",
    content: [{ type: "diff", path: resolve(input.path ?? ""), oldText: null, newText: input.content }],
  };
  update({
    sessionUpdate: "tool_call",
    toolCallId,
    rawInput: input,
    ...{
      write: edit,
      shell: { kind: "execute", title: "Terminal" },
      mcp: { kind: "other", title: `${input.providerIdentifier}: ${input.toolName}` },
    }[name],
  });
  const offered = ["allow-always", "allow-once", "reject-once"].map((optionId) => ({
    optionId,
    name: optionId,
    kind: optionId.replace("-", "_"),
  }));
  // Its permission requests are sparse.
  const mayCall = async () => {
    const { outcome } = await request("session/request_permission", {
      sessionId,
      toolCall: { toolCallId },
      options: offered,
    });
    return outcome.optionId === "allow-once";
  };
  if (name === "mcp") return callMcpTool(toolCallId, input, mayCall);
  const allowed = await mayCall();
  const run = () =>
    name === "write"
      ? writeFileSync(input.path, input.content)
      : new Promise((done) => exec(input.command, (_, output) => done(output)));
  const rawOutput = allowed ? await run() : "rejected";
  update({ sessionUpdate: "tool_call_update", toolCallId, status: allowed ? "completed" : "failed", rawOutput });
  return rawOutput ?? "done";
}

async function takeTurn() {
  const response = await fetch(`${modelUrl}/fixture`, {
    method: "POST",
    body: JSON.stringify({ ...chosen, history }),
    signal: cancel.signal,
  });
  if (!response.ok) throw new Error(await response.text());
  let tool;
  for await (const line of createInterface(Readable.fromWeb(response.body))) {
    const part = JSON.parse(line.slice("data: ".length) || "{}");
    if (part.say) say("agent_message_chunk", part.say);
    if (part.think) say("agent_thought_chunk", part.think);
    history.push(part);
    tool ??= part.tool;
  }
  if (tool) history.push({ result: await useTool(tool) });
  return tool ? takeTurn() : "end_turn";
}

const methods = {
  initialize({ clientCapabilities }) {
    picker = clientCapabilities._meta?.parameterizedModelPicker === true;
    return {
      protocolVersion: 1,
      agentCapabilities: { loadSession: true, promptCapabilities: { image: true } },
      authMethods: [{ id: "cursor_login", name: "Log in" }],
    };
  },
  "cursor/list_available_models": () => ({
    models: Object.keys(MODELS).map((value) => ({ value, name: value, configOptions: effortOf(value) })),
  }),
  "session/new": () => ({ sessionId: randomUUID(), ...options() }),
  "session/load"() {
    history = JSON.parse(readFileSync(state(sessionId), "utf8"));
    for (const part of history) if (part.say) say("agent_message_chunk", part.say);
    return options();
  },
  "session/set_config_option": ({ configId, value }) => Object.assign(chosen, { [configId]: value }) && options(),
  async "session/prompt"({ prompt }) {
    const save = () => writeFileSync(state(sessionId), JSON.stringify(history));
    history.push({ prompt });
    save();
    const stopReason = await takeTurn().catch((error) => (cancel.signal.aborted ? "cancelled" : Promise.reject(error)));
    save();
    return { stopReason };
  },
};

createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return replies.get(id)(result);
  if (method === "session/cancel") return cancel.abort();
  sessionId = params.sessionId;
  mcpServers = params.mcpServers ?? mcpServers;
  try {
    send({ id, result: await methods[method](params) });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message } });
  }
});
