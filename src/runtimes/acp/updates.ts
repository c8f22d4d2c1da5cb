import * as z from "zod";
import type { PlanEntry } from "../../model/event.ts";
import { isObject } from "../../model/json.ts";
import type { AgentEntry } from "../adapter.ts";
import { faultNotice } from "../failures.ts";
import { readFault } from "../fault.ts";
import { notice, offeredCommands, planEntry, unknownMessage } from "../neutral.ts";
import { listOf, maybe, quantity, text } from "../wire.ts";
import { type ToolCalls, toolCallUpdate } from "./tool-calls.ts";

/** What a load or a resume replays, and what is therefore in the journal already. */
export const HISTORY = new Set([
  "user_message_chunk",
  "agent_message_chunk",
  "agent_thought_chunk",
  "tool_call",
  "tool_call_update",
  "plan",
  "plan_update",
  "plan_removed",
  "usage_update",
  "compaction_update",
  "compaction_summary_chunk",
  "subagent_update",
  "session_message",
  "session_message_chunk",
]);

const STATUS = new Set([
  "user_message_chunk",

  "current_mode_update",
  "config_option_update",
  "session_info_update",
  "compaction_update",
  "compaction_summary_chunk",
  "subagent_update",
  "session_message",
  "session_message_chunk",
]);

const chunk = z.object({ content: z.object({ type: z.literal("text"), text: z.string() }), messageId: text });

const outline = z.object({ type: z.string(), uri: text, name: text, mimeType: text });

const plan = z.object({ entries: listOf(z.object({ content: z.string(), status: z.string().catch("pending") })) });

const planUpdate = z.object({
  plan: z.union([
    plan.transform(({ entries }) => entries.map(planEntry)),
    z.object({ content: z.string() }).transform(({ content }) => stepsOf(content)),
  ]),
});

const LIST_ITEM = /^(?:[-*+]|\d+[.)]) +(?:\[([ xX])\] +)?(.+)/gm;

/** The items of a plan in Markdown, or else all of it as one step. */
function stepsOf(markdown: string): PlanEntry[] {
  const items = [...markdown.matchAll(LIST_ITEM)].map(([, mark, content = ""]) =>
    planEntry({ content, status: mark?.trim() ? "completed" : "pending" }),
  );
  return items.length > 0 ? items : [{ text: markdown.trim(), status: "pending" }];
}

const commandsUpdate = z.object({ availableCommands: listOf(z.object({ name: z.string(), description: text })) });
const noticeUpdate = z.object({ severity: text, title: z.string(), description: text });

const count = quantity.catch(0);
const usage = z.object({
  used: maybe(quantity),
  size: maybe(quantity),
  cost: maybe(z.object({ amount: quantity, currency: z.string() })),
});

const turnUsage = z.object({
  usage: z.object({
    inputTokens: quantity,
    outputTokens: quantity,
    cachedReadTokens: count,
    cachedWriteTokens: count,
  }),
});

/** Some agents add the turn's tokens to the prompt's reply. */
export function readTurnUsage(reply: unknown): AgentEntry[] {
  const { usage } = turnUsage.safeParse(reply).data ?? {};
  if (!usage) return [];
  const input = usage.inputTokens + usage.cachedReadTokens + usage.cachedWriteTokens;
  return [{ kind: "usage.updated", payload: { tokens: { input, output: usage.outputTokens } } }];
}

interface Session {
  sessionId: string;
  tools: ToolCalls;
  /** ACP reports a session's running total, of which this much is from earlier runs. */
  costSoFar: number;
}

/** The neutral events for one `session/update`. An update that cannot be read is kept as unknown, never dropped. */
export function translateUpdate(
  name: string,
  update: Record<string, unknown>,
  { sessionId, tools, costSoFar }: Session,
): AgentEntry[] {
  switch (name) {
    case "agent_message_chunk":
    case "agent_thought_chunk": {
      const { data } = chunk.safeParse(update);
      if (!data) break;
      const kind = name === "agent_message_chunk" ? "message.delta" : "thought.delta";
      const raw = { ...update, content: { type: "text" } };
      return [{ kind, payload: { text: data.content.text }, source: { sessionId, messageId: data.messageId }, raw }];
    }
    case "tool_call":
    case "tool_call_update": {
      const call = toolCallUpdate.parse(update);
      const { content: _content, rawInput: _input, rawOutput: _output, _meta, ...rest } = update;
      // `_meta` may carry output in pieces too.
      const raw = {
        ...rest,
        _meta: isObject(_meta) ? { ..._meta, terminal_output: undefined, terminal_output_delta: undefined } : _meta,
      };
      const entries = tools.apply(call);
      const source = { sessionId, toolCallId: call.toolCallId };
      return entries.map((entry, index) => ({ ...entry, source, ...(index === entries.length - 1 && { raw }) }));
    }
    case "plan": {
      const entries = plan.safeParse(update).data?.entries.map(planEntry);
      if (!entries) break;
      return [{ kind: "plan.updated", payload: { entries }, source: { sessionId }, raw: update }];
    }
    case "plan_update":
    case "plan_removed": {
      // Belay shows one plan, which is the one that changed last.
      const entries = name === "plan_removed" ? [] : planUpdate.safeParse(update).data?.plan;
      if (!entries) break;
      return [{ kind: "plan.updated", payload: { entries }, source: { sessionId } }];
    }
    case "available_commands_update": {
      const { data } = commandsUpdate.safeParse(update);
      if (!data) break;
      return [offeredCommands(data.availableCommands)];
    }
    case "notice": {
      const { data } = noticeUpdate.safeParse(update);
      if (!data) break;
      const words = data.description ? `${data.title}: ${data.description}` : data.title;
      return [data.severity === "info" ? notice(words) : faultNotice(words, readFault(words))];
    }
    case "compaction_update":
      if (update.status === "completed") return [notice("The conversation was summarised to fit the model's context.")];
      if (update.status !== "failed") break;
      return [notice(`The conversation could not be summarised: ${text.parse(update.error) ?? "no reason"}`)];
    case "subagent_update":
      if (typeof update.title !== "string") break;
      return [notice(`Subagent: ${update.title}`)];
    case "usage_update": {
      const { used, size, cost: total } = usage.parse(update);
      // A total below the earlier one has started again from nothing.
      const cost = total && { ...total, amount: total.amount - (total.amount >= costSoFar ? costSoFar : 0) };
      const payload = { contextUsed: used, contextSize: size, cost };
      return [{ kind: "usage.updated", payload, source: { sessionId }, raw: update }];
    }
  }
  // Streamed text stays out of `raw`, where a secret split over two chunks would escape redaction.
  const raw = name.endsWith("_chunk") ? { ...update, content: outline.safeParse(update.content).data } : update;
  const entry: AgentEntry = STATUS.has(name)
    ? { kind: "agent.status", payload: { name }, raw }
    : unknownMessage(name, raw);
  return [{ ...entry, source: { sessionId } }];
}
