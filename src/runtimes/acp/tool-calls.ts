import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { ToolCall } from "../../model/event.ts";
import type { Action, FileDiff } from "../../model/request.ts";
import type { AgentEntry } from "../adapter.ts";
import { quoteWords } from "../neutral.ts";
import { listOf, maybe, text } from "../wire.ts";

const TOOL_KINDS = [
  "read",
  "edit",
  "delete",
  "move",
  "search",
  "execute",
  "think",
  "fetch",
  "switch_mode",
  "other",
] as const;
const STATUSES = { pending: "pending", in_progress: "running", completed: "completed", failed: "failed" } as const;
const PATH_FIELD =
  /^((file|notebook|dir|old|new|source|destination|target|absolute)_?)?(path|file)s?$|^(source|destination|directory)$/i;

const content = z.union([
  z.object({ type: z.literal("diff"), path: z.string(), oldText: text, newText: z.string().catch("") }),
  z.object({ type: z.literal("content"), content: z.object({ text: z.string() }) }),
]);

export const toolCallUpdate = z.object({
  toolCallId: z.string().catch(""),
  title: text,
  name: text,
  kind: maybe(z.enum(TOOL_KINDS)),
  status: maybe(z.enum(["pending", "in_progress", "completed", "failed"])),
  locations: maybe(listOf(z.object({ path: z.string() }))),
  content: maybe(listOf(content)),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
});
type ToolCallUpdate = z.infer<typeof toolCallUpdate>;

const toolInput = z.looseObject({
  command: maybe(z.union([z.string(), z.array(z.string()).transform(quoteWords)])),
  cmd: text,
  args: maybe(z.array(z.string()).transform(quoteWords)),
  cwd: text,
  workdir: text,
  dir_path: text,
  url: text,
});

interface Known extends Omit<ToolCall, "title"> {
  title: string | undefined;
  diffs: FileDiff[];
}

/** ACP sends a tool call as a series of partial updates. This puts them together. */
export class ToolCalls {
  readonly #calls = new Map<string, Known>();

  /** The events that an update amounts to: only what it adds. */
  apply(update: ToolCallUpdate): AgentEntry[] {
    const { toolCallId } = update;
    const before = this.#calls.get(toolCallId);
    const now = merge(before, update);
    const finished = now.status === "completed" || now.status === "failed";
    const newInput = !isDeepStrictEqual(now.input, before?.input);
    const summary = { ...describe(now), ...(newInput && { input: now.input }) };
    const output = outputOf(update);

    const entries: AgentEntry[] = before ? [] : [{ kind: "tool.started", payload: summary }];
    if (now.diffs.length > 0 && !isDeepStrictEqual(now.diffs, before?.diffs)) {
      entries.push({ kind: "tool.diff", payload: { toolCallId, diffs: now.diffs } });
    }
    if (output) entries.push({ kind: "tool.output", payload: { toolCallId, offset: 0, text: output } });
    if (finished && now.status !== before?.status) {
      entries.push({ kind: "tool.finished", payload: before ? summary : describe(now) });
    } else if (before && (entries.length === 0 || newInput || !isDeepStrictEqual(describe(now), describe(before)))) {
      entries.push({ kind: "tool.updated", payload: summary });
    }
    // A finished call keeps only its name, so that a long turn does not hold every diff in memory.
    this.#calls.set(toolCallId, finished ? { ...now, diffs: [], input: undefined } : now);
    return entries;
  }

  /** What a permission request is about. It may name only the call's id, and rely on earlier updates for the rest. */
  subjectOf(update: ToolCallUpdate): { title: string; action: Action } {
    const call = merge(this.#calls.get(update.toolCallId), update);
    const input = toolInput.catch({}).parse(call.input);
    const written = input.command ?? input.cmd;
    // Some agents give a command only as the call's title.
    const command = written
      ? [written, input.args].filter(Boolean).join(" ")
      : call.toolKind === "execute"
        ? call.title
        : undefined;
    const named = pathsIn(call.input);
    return {
      title: call.title ?? command ?? describe(call).title,
      action: {
        toolKind: call.toolKind,
        command: command ?? null,
        cwd: input.cwd ?? input.workdir ?? input.dir_path ?? null,
        paths: [...new Set([...call.paths, ...named])],
        urls: input.url
          ? [input.url]
          : call.toolKind === "fetch"
            ? (call.title?.match(/https?:\/\/[^\s"']+/g) ?? [])
            : [],
        diffs: call.diffs,
        input: call.input ?? null,
      },
    };
  }
}

function merge(before: Known | undefined, update: ToolCallUpdate): Known {
  const given = (update.content ?? []).flatMap((item) =>
    item.type === "diff" ? { path: item.path, before: item.oldText ?? null, after: item.newText } : [],
  );
  const diffs = given.length > 0 ? given : (before?.diffs ?? []);
  const located = update.locations?.map(({ path }) => path) ?? before?.paths ?? [];
  return {
    toolCallId: update.toolCallId,
    title: update.title || before?.title || update.name,
    toolKind: update.kind ?? before?.toolKind ?? "other",
    status: update.status ? STATUSES[update.status] : (before?.status ?? "pending"),
    paths: [...new Set([...located, ...diffs.map(({ path }) => path)])],
    input: update.rawInput == null || isDeepStrictEqual(update.rawInput, {}) ? before?.input : update.rawInput,
    diffs,
  };
}

/** The values of the fields that are named like paths, also in a list of edits. */
function pathsIn(input: unknown, depth = 3): string[] {
  if (depth === 0 || typeof input !== "object" || input === null) return [];
  return Object.entries(input).flatMap(([key, value]) => [
    ...(PATH_FIELD.test(key) ? [value].flat().filter((path) => typeof path === "string") : []),
    ...pathsIn(value, depth - 1),
  ]);
}

function describe({ toolCallId, title, toolKind, status, paths }: Known): ToolCall {
  return { toolCallId, title: title ?? `Unnamed tool call ${toolCallId}`.trim(), toolKind, status, paths };
}

function outputOf({ content = [], rawOutput }: ToolCallUpdate): string {
  const texts = content.flatMap((item) => (item.type === "content" ? item.content.text : []));
  if (texts.length > 0) return texts.join("\n");
  if (rawOutput == null) return "";
  // Bytes written as numbers would carry a secret past redaction.
  return typeof rawOutput === "string" ? rawOutput : JSON.stringify(rawOutput, (_, value: unknown) => asText(value));
}

function asText(value: unknown): unknown {
  const bytes = Array.isArray(value) && value.length > 0 && value.every(isByte);
  return bytes ? Buffer.from(value).toString() : value;
}

function isByte(item: unknown): boolean {
  return typeof item === "number" && item === (item & 0xff);
}
