// The agent of `belay demo`: a fixed script that speaks ACP. It asks, reads and writes for real, and calls no model.
import { exec, spawn } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { McpServerStdio, SessionUpdate, ToolCall } from "@agentclientprotocol/sdk";
import { VERSION } from "../model/version.ts";
import { JsonRpcPeer, METHOD_NOT_FOUND, RpcError } from "../runtimes/json-rpc.ts";
import { SCENES, type Stage } from "./scenes.ts";

const SESSION = { sessionId: "demo" };
const WORD_SECONDS = 0.02;

const cancellation = new AbortController();
let calls = 0;
let toolServer: McpServerStdio | undefined;

const client = new JsonRpcPeer(
  { stdin: process.stdout, stdout: process.stdin },
  {
    async request(method, params) {
      if (method === "initialize") {
        return {
          protocolVersion: 1,
          agentInfo: { name: "belay-scripted-demo", version: VERSION },
          agentCapabilities: { loadSession: true, promptCapabilities: { image: true } },
        };
      }
      if (method === "session/new" || method === "session/load") {
        [toolServer] = (params as { mcpServers: McpServerStdio[] }).mcpServers;
        return SESSION;
      }
      if (method !== "session/prompt") throw new RpcError(METHOD_NOT_FOUND, "Method not found");
      try {
        await Object.entries(SCENES).find(([cue]) => JSON.stringify(params).includes(cue))?.[1](stage);
        return { stopReason: "end_turn" };
      } catch (error) {
        if (cancellation.signal.aborted) return { stopReason: "cancelled" };
        throw error;
      }
    },
    notification: (method) => method === "session/cancel" && cancellation.abort(),
    noise() {},
    async ready() {},
  },
);

function update(update: SessionUpdate): void {
  client.notify("session/update", { ...SESSION, update });
}

/** `perform` returns the tool's output. */
async function withLeave(call: Omit<ToolCall, "toolCallId">, perform: () => Promise<string>): Promise<boolean> {
  const toolCall = { ...call, toolCallId: `call-${++calls}` };
  update({ sessionUpdate: "tool_call", ...toolCall });
  const options = [
    { optionId: "allow", name: "Allow", kind: "allow_once" },
    { optionId: "reject", name: "Reject", kind: "reject_once" },
  ];
  const reply = await client.request("session/request_permission", { ...SESSION, toolCall, options });
  const allowed = JSON.stringify(reply).includes('"optionId":"allow"');
  const text = allowed ? await perform() : "";
  const content = text ? [{ type: "content" as const, content: { type: "text" as const, text } }] : undefined;
  update({
    sessionUpdate: "tool_call_update",
    toolCallId: toolCall.toolCallId,
    status: allowed ? "completed" : "failed",
    content,
  });
  return allowed;
}

const stage: Stage = {
  rival: process.argv.includes("--rival"),
  pause: (seconds) => sleep(seconds * 1000, undefined, { signal: cancellation.signal }),
  async say(text) {
    for (const word of text.split(/(?<= )/)) {
      update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: word } });
      await stage.pause(WORD_SECONDS);
    }
  },
  think: (text) => update({ sessionUpdate: "agent_thought_chunk", content: { type: "text", text } }),
  plan(steps, done) {
    const statusOf = (step: number) => (step < done ? "completed" : step === done ? "in_progress" : "pending");
    update({
      sessionUpdate: "plan",
      entries: steps.map((content, step) => ({ content, priority: "medium", status: statusOf(step) })),
    });
  },
  async read(path) {
    const text = await readFile(path, "utf8");
    const content = [{ type: "content" as const, content: { type: "text" as const, text } }];
    update({
      sessionUpdate: "tool_call",
      toolCallId: `call-${++calls}`,
      title: `Read ${path}`,
      kind: "read",
      status: "completed",
      content,
    });
    return text;
  },
  async edit(name, change) {
    const path = resolve(name);
    // The file may be new.
    const oldText = await readFile(path, "utf8").catch(() => null);
    const newText = change(oldText ?? "");
    return withLeave(
      { title: `Edit ${name}`, kind: "edit", content: [{ type: "diff", path, oldText, newText }] },
      async () => {
        await mkdir(dirname(path), { recursive: true });
        await writeFile(path, newText);
        return "";
      },
    );
  },
  run: (command) =>
    withLeave(
      { title: command, kind: "execute", rawInput: { command } },
      () => new Promise((done) => exec(command, (_, out, complaint) => done(out + complaint))),
    ),
  async inspect(operation) {
    const bridge = spawn(toolServer?.command ?? "", toolServer?.args);
    const server = new JsonRpcPeer(bridge, {
      request: async () => ({}),
      notification() {},
      noise() {},
      async ready() {},
    });
    await server.request("tools/call", { name: "inspect_design", arguments: { operation } });
    bridge.kill();
    update({
      sessionUpdate: "tool_call",
      toolCallId: `call-${++calls}`,
      title: `inspect_design: ${operation}`,
      status: "completed",
    });
  },
  async choose(message, choices) {
    const oneOf = Object.entries(choices).map(([name, description]) => ({ const: name, title: name, description }));
    const requestedSchema = { type: "object", properties: { question_0: { type: "string", oneOf } } };
    const reply = JSON.stringify(
      await client.request("elicitation/create", { ...SESSION, mode: "form", message, requestedSchema }),
    );
    return Object.keys(choices).find((name) => reply.includes(`"${name}"`));
  },
};
