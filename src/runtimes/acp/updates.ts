import * as z from "zod";
import type { AgentEntry } from "../adapter.ts";
import { type ToolCalls, toolCallUpdate } from "./tool-calls.ts";
import { listOf, maybe, text } from "../wire.ts";

/** What a load or a resume replays, and what is therefore in the journal already. */
export const HISTORY = new Set([
  "user_message_chunk",
  "agent_message_chunk",
  "agent_thought_chunk",
  "tool_call",
  "tool_call_update",
  "plan",
  "usage_update",
]);

const STATUS = new Set([
  "user_message_chunk",
  "available_commands_update",
  "current_mode_update",
  "config_option_update",
  "session_info_update",
]);

const chunk = z.object({ content: z.object({ type: z.literal("text"), text: z.string() }), messageId: text });

const planStatus = z
  .enum(["pending", "in_progress", "completed"])
  .catch("pending")
  .transform((status) => (status === "in_progress" ? "running" : status));
const plan = z.object({ entries: listOf(z.object({ content: z.string(), status: planStatus })) });

const usage = z.object({
  used: maybe(z.number()),
  size: maybe(z.number()),
  cost: maybe(z.object({ amount: z.number(), currency: z.string() })),
});

/** The neutral events for one `session/update`. An update that cannot be read is kept as unknown, never dropped. */
export function translateUpdate(
  name: string,
  update: Record<string, unknown>,
  sessionId: string,
  tools: ToolCalls,
): AgentEntry[] {
  switch (name) {
    case "agent_message_chunk":
    case "agent_thought_chunk": {
      const { data } = chunk.safeParse(update);
      if (!data) break;
      const kind = name === "agent_message_chunk" ? "message.delta" : "thought.delta";
      // The text stays out of `raw`, where a secret split over two chunks would escape redaction.
      const raw = { ...update, content: { type: "text" } };
      return [{ kind, payload: { text: data.content.text }, source: { sessionId, messageId: data.messageId }, raw }];
    }
    case "tool_call":
    case "tool_call_update": {
      const call = toolCallUpdate.parse(update);
      const { content: _content, rawInput: _input, rawOutput: _output, ...raw } = update;
      const entries = tools.apply(call);
      const source = { sessionId, toolCallId: call.toolCallId };
      return entries.map((entry, index) => ({ ...entry, source, ...(index === entries.length - 1 && { raw }) }));
    }
    case "plan": {
      const entries = plan
        .safeParse(update)
        .data?.entries.map(({ content, status }) => ({ text: content, status }) as const);
      if (!entries) break;
      return [{ kind: "plan.updated", payload: { entries }, source: { sessionId }, raw: update }];
    }
    case "usage_update": {
      const { used = null, size = null, cost = null } = usage.parse(update);
      const payload = { contextUsed: used, contextSize: size, cost };
      return [{ kind: "usage.updated", payload, source: { sessionId }, raw: update }];
    }
  }
  return [
    {
      kind: STATUS.has(name) ? "agent.status" : "agent.unknown",
      payload: { name },
      source: { sessionId },
      raw: update,
    },
  ];
}
