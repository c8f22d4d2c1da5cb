import * as z from "zod";
import type { ToolCall } from "../../model/event.ts";
import type { AgentEntry } from "../adapter.ts";
import { faultNotice } from "../failures.ts";
import { readFault } from "../fault.ts";
import { notice, unknownMessage } from "../neutral.ts";
import { listOf, maybe, quantity, text } from "../wire.ts";
import { type Item, outputOf, type Tool, threadItem, toolOf } from "./items.ts";
import { turnError } from "./turn-error.ts";

/** Repeats what other messages say, concerns Codex's own apps, or names the user's account or machine. */
const CHATTER = [
  /^(account|remoteControl|app|skills|project|fs|hook|modelProvider|rawResponse|rawResponseItem)\//,
  /^thread\/(started|closed|compacted|(status|readState|name|queue|settings|goal|environment|prediction)\/)/,
  /^turn\/(started|completed|diff\/updated|moderationMetadata)$/,
  /^item\/(fileChange\/|mcpToolCall\/progress|commandExecution\/terminalInteraction)/,
  /^(serverRequest\/resolved|model\/(verification|safetyBuffering\/updated))$/,
];
const SILENT_ITEMS = ["userMessage", "hookPrompt", "functionCallOutput"];
const STATUS_ITEMS = ["contextCompaction", "subAgentActivity", "sleep", "enteredReviewMode", "exitedReviewMode"];
const STEP_STATUSES = { pending: "pending", inProgress: "running", completed: "completed" } as const;

const tokens = z.object({ inputTokens: quantity, outputTokens: quantity, totalTokens: quantity });
const tokenUsage = z.object({ total: tokens, last: tokens, modelContextWindow: maybe(quantity) });

const notification = z.object({
  threadId: text,
  message: text,
  summary: text,
  details: text,
  name: text,
  fromModel: text,
  toModel: text,
  itemId: z.string().catch(""),
  delta: z.string().catch(""),
  item: maybe(threadItem),
  plan: maybe(listOf(z.object({ step: z.string(), status: z.enum(["pending", "inProgress", "completed"]) }))),
  tokenUsage: maybe(tokenUsage),
  error: maybe(z.union([z.string().transform((words) => readFault(words)), turnError])),
  willRetry: maybe(z.boolean()),
});

/** Turns Codex's notifications into events, and remembers what later messages refer to. */
export class Transcript {
  /** The session's own thread. Any other belongs to a subagent, whose tools and tokens count but whose words do not. */
  threadId = "";
  prompted = false;
  readonly #running = new Map<string, Tool & { output: string }>();
  readonly #streamed = new Set<string>();
  readonly #usage = new Map<string, Record<"before" | "now", { input: number; output: number }>>();

  tool(itemId: string): Tool | undefined {
    return this.#running.get(itemId);
  }

  read(method: string, params: object): AgentEntry[] {
    const { threadId = this.threadId, itemId, delta, item, plan, error, ...rest } = notification.parse(params);
    const own = threadId === this.threadId;
    switch (method) {
      case "item/agentMessage/delta":
      case "item/plan/delta":
        return own ? this.#text("message.delta", itemId, delta) : [];
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
        return own ? this.#text("thought.delta", itemId, delta) : [];
      case "item/reasoning/summaryPartAdded":
        return this.#streamed.has(itemId) ? this.#text("thought.delta", itemId, "\n\n") : [];
      case "item/commandExecution/outputDelta": {
        const tool = this.#running.get(itemId);
        if (tool) tool.output += delta;
        return toolOutput(itemId, tool?.output);
      }
      case "item/started":
        return item ? this.#start(item) : [];
      case "item/completed":
        return item ? this.#complete(item, own) : [];
      case "turn/plan/updated": {
        const entries = plan?.map(({ step, status }) => ({ text: step, status: STEP_STATUSES[status] }));
        return own && entries ? [{ kind: "plan.updated", payload: { entries } }] : [];
      }
      case "thread/tokenUsage/updated":
        return rest.tokenUsage ? this.#count(threadId, rest.tokenUsage) : [];
      case "error":
        // An error that is not retried ends the turn, which reports it.
        return error && (rest.willRetry || !own) ? [faultNotice(error.text, error)] : [];
      case "warning":
      case "guardianWarning":
      case "configWarning":
      case "deprecationNotice":
        return [notice([rest.message, rest.summary, rest.details].filter(Boolean).join(" "))];
      case "model/rerouted":
        return [notice(`Codex's provider answered with ${rest.toModel} instead of ${rest.fromModel}.`)];
      case "mcpServer/startupStatus/updated":
        return error ? [notice(`MCP server ${rest.name}: ${error.text}`)] : [];
      default:
        return CHATTER.some((pattern) => pattern.test(method)) ? [] : [unknownMessage(method, params)];
    }
  }

  #text(kind: "message.delta" | "thought.delta", messageId: string, text: string): AgentEntry[] {
    if (text === "") return [];
    this.#streamed.add(messageId);
    return [{ kind, payload: { text }, source: { sessionId: this.threadId, messageId } }];
  }

  #start(item: Item): AgentEntry[] {
    const tool = toolOf(item);
    if (!tool) return [];
    const { diffs, ...call } = tool;
    const source = { toolCallId: item.id };
    this.#running.set(item.id, { ...tool, output: "" });
    const started: AgentEntry = { kind: "tool.started", payload: { ...source, ...call, status: "running" }, source };
    return diffs.length > 0 ? [started, { kind: "tool.diff", payload: { ...source, diffs }, source }] : [started];
  }

  #complete(item: Item, own: boolean): AgentEntry[] {
    const { id, type } = item;
    const tool = toolOf(item);
    if (tool) {
      const started = this.#running.has(id) ? [] : this.#start(item);
      this.#running.delete(id);
      const status = (item.status ?? "completed") === "completed" ? "completed" : "failed";
      const payload: ToolCall = {
        toolCallId: id,
        title: tool.title,
        toolKind: tool.toolKind,
        paths: tool.paths,
        status,
      };
      return [
        ...started,
        ...toolOutput(id, outputOf(item)),
        { kind: "tool.finished", payload, source: { toolCallId: id } },
      ];
    }
    if (!own || this.#streamed.has(id) || SILENT_ITEMS.includes(type)) return [];
    // Some providers send text whole.
    if (type === "agentMessage" || type === "plan") return this.#text("message.delta", id, item.text ?? "");
    if (type === "reasoning") return this.#text("thought.delta", id, item.summary?.join("\n\n") ?? "");
    return [{ kind: STATUS_ITEMS.includes(type) ? "agent.status" : "agent.unknown", payload: { name: type } }];
  }

  /** Codex counts over a thread's whole life, so what was spent before this run is taken off. */
  #count(threadId: string, { total, last, modelContextWindow }: z.infer<typeof tokenUsage>): AgentEntry[] {
    const now = { input: total.inputTokens, output: total.outputTokens };
    const beforeLast = { input: now.input - last.inputTokens, output: now.output - last.outputTokens };
    this.#usage.set(threadId, { now, before: this.prompted ? (this.#usage.get(threadId)?.before ?? beforeLast) : now });
    if (!this.prompted) return [];
    const spent = (side: "input" | "output"): number =>
      [...this.#usage.values()].reduce((sum, usage) => sum + usage.now[side] - usage.before[side], 0);
    const context = threadId === this.threadId && { contextUsed: last.totalTokens, contextSize: modelContextWindow };
    return [
      { kind: "usage.updated", payload: { tokens: { input: spent("input"), output: spent("output") }, ...context } },
    ];
  }
}

function toolOutput(toolCallId: string, text: string | undefined): AgentEntry[] {
  return text ? [{ kind: "tool.output", payload: { toolCallId, offset: 0, text }, source: { toolCallId } }] : [];
}
