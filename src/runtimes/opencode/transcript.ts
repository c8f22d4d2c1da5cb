import { EventEmitter, once } from "node:events";
import * as z from "zod";
import type { PlanEntry, ToolCall } from "../../model/event.ts";
import type { FileDiff } from "../../model/request.ts";
import type { LaunchContext } from "../adapter.ts";
import { planEntry } from "../neutral.ts";
import { anyObject, listOf, maybe, quantity, text } from "../wire.ts";
import { diffsOf, kindOf, pathsOf, toolDetails } from "./tools.ts";

const count = quantity.catch(0);
const tokens = z.object({
  input: count,
  output: count,
  reasoning: count,
  cache: z.object({ read: count, write: count }),
});
const retryHeaders = z.object({ "retry-after": text, "retry-after-ms": text });
export const failure = z.object({
  name: z.string(),
  data: maybe(z.object({ message: text, statusCode: maybe(z.number()), responseHeaders: maybe(retryHeaders) })),
});
export const messageInfo = z.object({
  id: z.string(),
  role: z.string(),
  time: z.object({ created: z.number() }),
  summary: maybe(z.boolean()),
  finish: text,
  error: maybe(failure),
  cost: count,
  tokens: maybe(tokens),
});
type MessageInfo = z.infer<typeof messageInfo>;

const place = { id: z.string(), messageID: z.string() };
const textPart = z.object({ ...place, type: z.enum(["text", "reasoning"]), text: z.string() });
const toolPart = z.object({
  ...place,
  type: z.literal("tool"),
  tool: z.string(),
  callID: z.string(),
  state: z.object({
    status: z.enum(["pending", "running", "completed", "error"]),
    input: anyObject.catch({}),
    metadata: anyObject.catch({}),
    output: text,
    error: text,
  }),
});
const anyPart = z.discriminatedUnion("type", [textPart, toolPart]);
const otherPart = z.object({ type: z.string() });
const KNOWN_PARTS = /^(text|reasoning|tool|file|step-start|step-finish|snapshot|patch|agent|retry|compaction|subtask)$/;
const textDelta = z.object({ partID: z.string(), field: z.literal("text"), delta: z.string() });
const todos = listOf(z.object({ content: z.string(), status: z.string() })).catch([]);
type TextPart = z.infer<typeof textPart>;
export type ToolPart = z.infer<typeof toolPart>;

/** One turn's messages as events. The same state may come twice or late, from the stream and from a re-reading. */
export class Transcript {
  /** By call. Only its request for permission says what a write changes. */
  readonly proposedDiffs = new Map<string, FileDiff[]>();
  /** Older messages are history, which OpenCode sends again when it copies or prunes it. */
  readonly since = Date.now();
  readonly #messages = new Map<string, MessageInfo>();
  /** How much of each text has been emitted. */
  readonly #emitted = new Map<string, number>();
  /** How far the present stream has come in each text that it has carried without a gap. */
  readonly #streaming = new Map<string, { part: TextPart; offset: number }>();
  readonly #tools = new Map<string, ToolPart>();
  readonly #toolChanges = new EventEmitter().setMaxListeners(0);
  readonly #context: LaunchContext;
  readonly sessionId: string;
  readonly #contextSize: number | undefined;

  constructor(context: LaunchContext, sessionId: string, contextSize: number | undefined) {
    this.#context = context;
    this.sessionId = sessionId;
    this.#contextSize = contextSize;
  }

  get lastMessage(): MessageInfo | undefined {
    return [...this.#messages.values()].at(-1);
  }

  /** A delta has no position, so after a gap a text waits until it is sent whole. */
  noteGap(): void {
    this.#streaming.clear();
  }

  /** A call's request for permission can overtake its input. */
  async call(messageId: string, callId: string): Promise<ToolPart> {
    for (;;) {
      const part = this.#tools.get(callId);
      if (part?.messageID === messageId) return part;
      await once(this.#toolChanges, "change");
    }
  }

  onMessage(info: MessageInfo | undefined): void {
    if (info?.role !== "assistant" || info.time.created < this.since) return;
    const old = this.#messages.get(info.id);
    if (old?.finish && !info.finish) return;
    this.#messages.set(info.id, info);
    const used = inputOf(info) + outputOf(info);
    if (used === (old ? inputOf(old) + outputOf(old) : 0)) return;
    const sum = (of: (message: MessageInfo) => number): number =>
      [...this.#messages.values()].reduce((total, message) => total + of(message), 0);
    const totals = {
      tokens: { input: sum(inputOf), output: sum(outputOf) },
      cost: { amount: sum(({ cost }) => cost), currency: "USD" },
    };
    const payload = { ...totals, contextUsed: used, contextSize: this.#contextSize };
    this.#context.host.emit({ kind: "usage.updated", payload, source: { sessionId: this.sessionId } });
  }

  onPart(value: unknown, from: "stream" | "history"): void {
    const part = anyPart.safeParse(value).data;
    const other = part || from === "history" ? undefined : otherPart.safeParse(value).data?.type;
    if (other && !KNOWN_PARTS.test(other)) this.onUnknown(`a ${other} part`);
    const message = part && this.#messages.get(part.messageID);
    // A summary is what the agent writes for itself when its context is full.
    if (!part || !message || message.summary) return;
    if (part.type === "tool") this.#onTool(part);
    else this.#emitText(part, 0, part.text);
    if (part.type !== "tool" && from === "stream") this.#streaming.set(part.id, { part, offset: part.text.length });
  }

  onUnknown(name: string): void {
    this.#context.host.emit({ kind: "agent.unknown", payload: { name }, source: { sessionId: this.sessionId } });
  }

  onDelta(value: unknown): void {
    const change = textDelta.safeParse(value).data;
    const position = change && this.#streaming.get(change.partID);
    if (!change || !position) return;
    this.#emitText(position.part, position.offset, change.delta);
    position.offset += change.delta.length;
  }

  #emitText({ id, type, messageID }: TextPart, offset: number, piece: string): void {
    const fresh = piece.slice((this.#emitted.get(id) ?? 0) - offset);
    if (!fresh) return;
    this.#emitted.set(id, offset + piece.length);
    const source = { sessionId: this.sessionId, messageId: messageID };
    this.#context.host.emit({
      kind: type === "text" ? "message.delta" : "thought.delta",
      payload: { text: fresh },
      source,
    });
  }

  #onTool(part: ToolPart): void {
    const { host, cwd } = this.#context;
    const { callID: toolCallId, tool, state } = part;
    const old = this.#tools.get(toolCallId);
    const isOld = old?.id === part.id;
    // A pending call has no input yet, so there is nothing to show.
    if (state.status === "pending" || (isOld && old.state.status !== "running")) return;
    this.#tools.set(toolCallId, part);
    this.#toolChanges.emit("change");

    const source = { sessionId: this.sessionId, toolCallId };
    const details = toolDetails.parse({ ...state.input, ...state.metadata });
    const paths = pathsOf(details, cwd);
    const title = details.command ?? [tool, details.url ?? paths[0]?.replace(`${cwd}/`, "")].join(" ").trim();
    const call: ToolCall = { toolCallId, title, toolKind: kindOf(tool), status: "running", paths };
    if (!isOld) host.emit({ kind: "tool.started", payload: { ...call, input: state.input }, source });
    const output = state.output ?? [text.parse(state.metadata.output), state.error].filter(Boolean).join("\n");
    if (output) host.emit({ kind: "tool.output", payload: { toolCallId, offset: 0, text: output }, source });
    if (state.status === "running") return;

    const isDone = state.status === "completed";
    const diffs = isDone ? (this.proposedDiffs.get(toolCallId) ?? diffsOf(details, cwd)) : [];
    this.proposedDiffs.delete(toolCallId);
    if (diffs.length > 0) host.emit({ kind: "tool.diff", payload: { toolCallId, diffs }, source });
    // Taken from the call and not from `todo.updated`, so that a re-reading finds it too.
    if (isDone && tool === "todowrite") host.emit({ kind: "plan.updated", payload: planOf(state.input.todos), source });
    const status = isDone && !state.metadata.exit ? "completed" : "failed";
    host.emit({ kind: "tool.finished", payload: { ...call, status }, source });
  }
}

function planOf(list: unknown): { entries: PlanEntry[] } {
  const open = todos.parse(list).filter(({ status }) => status !== "cancelled");
  return { entries: open.map(planEntry) };
}

function inputOf({ tokens: used }: MessageInfo): number {
  return used ? used.input + used.cache.read + used.cache.write : 0;
}

function outputOf({ tokens: used }: MessageInfo): number {
  return used ? used.output + used.reasoning : 0;
}
