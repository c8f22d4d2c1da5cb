import { resolve } from "node:path";
import type { SessionUpdate, ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import { withBothEnds } from "../model/abridge.ts";
import type { AgentPayloads, Event } from "../model/event.ts";
import type { FileDiff } from "../model/request.ts";
import type { Purpose, Usage } from "../model/task.ts";
import { totalUsage } from "../model/task.ts";
import { Fold, type Part, type PartOf } from "../model/transcript/fold.ts";
import { agentLine, safeLine } from "../model/wording.ts";
import { agentCallId, card, diffContent, ownCallId, ownTitle, verbatim } from "./cards.ts";

const SHOWN_OUTPUT = 64 * 1024;
/** An update replaces a call's whole output, so a long one is sent again only now and then. */
const LONG_OUTPUT = 4096;
const RESEND_MS = 500;

const STATUSES = { pending: "pending", running: "in_progress", completed: "completed", failed: "failed" } as const;

interface Call {
  output: string;
  diffs: FileDiff[];
  sentAt: number;
}

/** Turns one task's events into the protocol's updates. */
export class Updates {
  readonly #worktree: string;
  readonly #fold = new Fold();
  /** Those of the current run that the editor has been told of. */
  readonly #calls = new Map<string, Call>();
  /** By run. */
  readonly #costs = new Map<string, Usage>();
  #context: { used?: number; size?: number } = {};
  #purpose: Purpose = "edit";

  constructor(worktree: string) {
    this.#worktree = worktree;
  }

  /** `isTyped` says that the editor already shows the prompt that this event may have. */
  after(event: Event, isTyped: boolean): SessionUpdate[] {
    const { runId } = event;
    if (event.kind === "usage.updated") return this.#usage(runId, event.payload);
    if (event.kind === "tool.output" || event.kind === "tool.diff") {
      const toolCallId = agentCallId(runId, event.payload.toolCallId);
      const call = this.#calls.get(toolCallId);
      if (!call) return [];
      if (event.kind === "tool.diff") call.diffs = event.payload.diffs;
      else call.output = call.output.slice(0, event.payload.offset) + event.payload.text;
      if (event.kind === "tool.output" && !isDue(call, call.output)) return [];
      return [{ sessionUpdate: "tool_call_update", toolCallId, content: this.#contentOf(call) }];
    }
    if (event.kind === "run.started") {
      this.#purpose = event.payload.purpose;
      this.#calls.clear();
    }
    return this.#fold.add(event).flatMap((part) => this.#updatesFor(part, event, isTyped));
  }

  #updatesFor(part: Part, event: Event, isTyped: boolean): SessionUpdate[] {
    const { runId } = event;
    switch (part.type) {
      case "prompt": {
        if (this.#purpose !== "edit") return event.kind === "run.started" ? [card(`starting a ${this.#purpose}`)] : [];
        if (part.byBelay) return event.kind === "run.started" ? [card("told the agent to go on", part.text)] : [];
        // The prompt comes twice, the second time with its attachments.
        const text = event.kind === "prompt.sent" ? part.attachments.map((name) => `\n[${name}]`).join("") : part.text;
        if (text === "" || (isTyped && !part.steered)) return [];
        const messageId = `${runId}:prompt${part.steered ? event.sequence : ""}`;
        return [{ sessionUpdate: "user_message_chunk", messageId, content: { type: "text", text } }];
      }
      case "text": {
        if (part.channel !== "message" && part.channel !== "thought") return [];
        // A reviewer replies to Belay, which then reports the verdict.
        const isAnswer = part.channel === "message" && this.#purpose === "edit";
        return [
          {
            sessionUpdate: isAnswer ? "agent_message_chunk" : "agent_thought_chunk",
            messageId: `${runId}:${part.channel}:${part.messageId ?? ""}`,
            content: { type: "text", text: part.text },
          },
        ];
      }
      case "plan": {
        const entries = part.entries.map(({ text, status }) => ({
          content: text,
          priority: "medium" as const,
          status: STATUSES[status],
        }));
        return [{ sessionUpdate: "plan", entries }];
      }
      case "tool":
        return this.#tool(runId, part);
      case "command":
        return this.#command(runId, part);
      case "remark":
        // The report has the results.
        if (part.level) return [];
        // This one quotes the agent's title, which must not become part of Belay's.
        if (event.kind === "request.closed")
          return [card(`request ${event.payload.id} was ${event.payload.status}`, safeLine(part.text))];
        if (part.tone !== "claim") return [card(part.text, part.hint, part.tone === "bad" ? { status: "failed" } : {})];
        return [card("", "", { toolCallId: agentCallId(runId, `#${event.sequence}`), title: agentLine(part.text) })];
      case "end": {
        const { state, error } = part.outcome;
        if (state === "completed") return [];
        return [card(`${this.#purpose} run ${state}`, error?.message, { status: "failed" })];
      }
    }
  }

  #tool(runId: string, { call, ended }: PartOf<"tool">): SessionUpdate[] {
    const toolCallId = agentCallId(runId, call.toolCallId);
    const status = ended && call.status !== "completed" ? "failed" : STATUSES[call.status];
    const isOver = status === "completed" || status === "failed";
    const known = this.#calls.get(toolCallId);
    const content = known && isOver ? this.#contentOf(known) : [];
    const update = this.#announce({
      toolCallId,
      title: agentLine(call.title),
      kind: call.toolKind,
      status,
      locations: call.paths.map((path) => ({ path: resolve(this.#worktree, path) })),
      rawInput: call.input,
      ...(content.length > 0 && { content }),
    });
    // A long turn must not hold every diff in memory.
    if (known && isOver) Object.assign(known, { output: "", diffs: [] });
    return [update];
  }

  #command(runId: string, { key, label, command, output, result }: PartOf<"command">): SessionUpdate[] {
    const toolCallId = ownCallId(`${runId}:${key}`);
    const known = this.#calls.get(toolCallId);
    if (known && !result && !isDue(known, output)) return [];
    const outcome = result ? (result.failure ? ` failed (${result.failure})` : " passed") : "";
    return [
      this.#announce({
        toolCallId,
        title: ownTitle(label + outcome),
        kind: "execute",
        status: result ? (result.failure ? "failed" : "completed") : "in_progress",
        content: verbatim(command ? `$ ${command}\n${output}` : output),
      }),
    ];
  }

  #announce(call: ToolCall): SessionUpdate {
    if (this.#calls.has(call.toolCallId)) return { sessionUpdate: "tool_call_update", ...call };
    this.#calls.set(call.toolCallId, { output: "", diffs: [], sentAt: 0 });
    return { sessionUpdate: "tool_call", ...call };
  }

  #contentOf({ diffs, output }: Call): ToolCallContent[] {
    const shown = withBothEnds(output, SHOWN_OUTPUT);
    // Some agents put their output in a fence themselves.
    return [...diffContent(diffs, this.#worktree), ...verbatim(/^```\w*\n(.*)\n```\s*$/s.exec(shown)?.[1] ?? shown)];
  }

  /** The protocol's cost is that of the whole session, and cannot be sent without the size of the context. */
  #usage(runId: string, usage: AgentPayloads["usage.updated"]): SessionUpdate[] {
    if (usage.cost) this.#costs.set(runId, { tokens: null, cost: usage.cost });
    if (this.#purpose === "edit")
      this.#context = { used: usage.contextUsed ?? this.#context.used, size: usage.contextSize ?? this.#context.size };
    const { used, size } = this.#context;
    if (used === undefined || size === undefined) return [];
    const { cost } = totalUsage([...this.#costs.values()]);
    return [{ sessionUpdate: "usage_update", used: Math.round(used), size: Math.round(size), cost }];
  }
}

/** Whether to send an output that has grown. If so, it counts as sent. */
function isDue(call: Call, output: string): boolean {
  if (output.length > LONG_OUTPUT && Date.now() - call.sentAt < RESEND_MS) return false;
  call.sentAt = Date.now();
  return true;
}
