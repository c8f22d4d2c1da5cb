// The agent of `belay demo`: a fixed script that speaks ACP. It asks, reads and writes for real, and calls no model.
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { PlanEntry, SessionUpdate, StopReason, ToolCall } from "@agentclientprotocol/sdk";
import { VERSION } from "../model/version.ts";
import { JsonRpcPeer, METHOD_NOT_FOUND, RpcError } from "../runtimes/json-rpc.ts";

const SESSION = { sessionId: "demo" };
const WORD_MS = 25;
const BUG = "year % 4 === 0;";
const FIX = "year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);";

const cancellation = new AbortController();

const client = new JsonRpcPeer(
  { stdin: process.stdout, stdout: process.stdin },
  {
    async request(method) {
      if (method === "initialize") {
        return {
          protocolVersion: 1,
          agentInfo: { name: "belay-scripted-demo", version: VERSION },
          agentCapabilities: { loadSession: true },
        };
      }
      if (method === "session/new" || method === "session/load") return SESSION;
      if (method !== "session/prompt") throw new RpcError(METHOD_NOT_FOUND, "Method not found");
      try {
        return { stopReason: await takeTurn() };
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

async function say(text: string): Promise<StopReason> {
  for (const word of text.split(/(?<= )/)) {
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: word } });
    await sleep(WORD_MS, undefined, { signal: cancellation.signal });
  }
  return "end_turn";
}

async function isAllowed(toolCall: ToolCall): Promise<boolean> {
  update({ sessionUpdate: "tool_call", ...toolCall });
  const options = [
    { optionId: "allow", name: "Allow", kind: "allow_once" },
    { optionId: "reject", name: "Reject", kind: "reject_once" },
  ];
  const reply = await client.request("session/request_permission", { ...SESSION, toolCall, options });
  return JSON.stringify(reply).includes('"optionId":"allow"');
}

async function takeTurn(): Promise<StopReason> {
  const path = resolve("dates.mjs");
  const oldText = await readFile(path, "utf8");
  if (!oldText.includes(BUG))
    return say("I am a scripted agent, and my script has only the one fix, which is already made.\n");

  await say("I am a scripted agent, not a model. My script says to fix the date test.\n");
  const steps = ["Find why the test fails", "Correct the leap year rule"];
  update({
    sessionUpdate: "plan",
    entries: steps.map((content): PlanEntry => ({ content, priority: "medium", status: "pending" })),
  });
  update({
    sessionUpdate: "tool_call",
    toolCallId: "read",
    title: "Read dates.mjs",
    kind: "read",
    status: "completed",
    locations: [{ path }],
  });
  await say("The code takes every fourth year for a leap year. A century year is one only if 400 divides it.\n");

  const newText = oldText.replace(BUG, FIX);
  const allowed = await isAllowed({
    toolCallId: "edit",
    title: "Edit dates.mjs",
    kind: "edit",
    content: [{ type: "diff", path, oldText, newText }],
  });
  if (allowed) await writeFile(path, newText);
  update({ sessionUpdate: "tool_call_update", toolCallId: "edit", status: allowed ? "completed" : "failed" });
  return say(
    allowed
      ? "That should fix it. You need not take my word: Belay runs the test itself.\n"
      : "The edit was not allowed, so the bug is still there.\n",
  );
}
