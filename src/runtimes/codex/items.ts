import * as z from "zod";
import type { ToolCall } from "../../model/event.ts";
import type { FileDiff } from "../../model/request.ts";
import { listOf, maybe, text } from "../wire.ts";

/** Strict, because policy must see every path of a change or none. */
const changes = z.array(
  z.object({
    path: z.string(),
    kind: z.object({ type: z.enum(["add", "delete", "update"]), move_path: z.string().nullish() }),
    diff: z.string(),
  }),
);
type Change = z.infer<typeof changes>[number];

/** One step of a turn. Each type fills in a few of the fields. */
export const threadItem = z.object({
  type: z.string(),
  id: z.string(),
  status: text,
  text,
  command: text,
  cwd: text,
  aggregatedOutput: text,
  server: text,
  tool: text,
  prompt: text,
  query: text,
  path: text,
  summary: maybe(listOf(z.string())),
  changes: maybe(changes),
  arguments: z.unknown().optional(),
  result: maybe(z.object({ content: listOf(z.object({ text: z.string() })) })),
  error: maybe(z.object({ message: z.string() })),
});
export type Item = z.infer<typeof threadItem>;

export type Tool = Pick<ToolCall, "title" | "toolKind" | "paths" | "input"> & { diffs: FileDiff[] };

/** Undefined for an item that is no tool call. */
export function toolOf(item: Item): Tool | undefined {
  const plain = { toolKind: "other" as const, paths: [], diffs: [] };
  const { command = "", cwd, path = "", query = "" } = item;
  switch (item.type) {
    case "commandExecution":
      return { ...plain, toolKind: "execute", title: commandTitle(command), input: { command, cwd } };
    case "fileChange":
      return fileTool(item.changes ?? []);
    case "mcpToolCall":
    case "dynamicToolCall":
    case "collabAgentToolCall":
      return {
        ...plain,
        title: [item.server, item.tool].filter(Boolean).join(": "),
        input: item.arguments ?? item.prompt,
      };
    case "webSearch":
      return { ...plain, toolKind: "fetch", title: `Search the web ${query && `for ${query}`}`.trim() };
    case "imageView":
      return { ...plain, toolKind: "read", title: `View ${path}`, paths: [path] };
    case "imageGeneration":
      return { ...plain, title: "Generate an image" };
    default:
      return undefined;
  }
}

export function outputOf({ aggregatedOutput, error, result }: Item): string | undefined {
  return aggregatedOutput ?? error?.message ?? result?.content.map((part) => part.text).join("\n");
}

/** Leaves out the shell that Codex puts around every command, where that needs no unquoting. */
export function commandTitle(command: string): string {
  const [, quoted, bare] = /^(?:\/usr)?\/bin\/(?:ba|z)?sh -l?c (?:'([^']+)'|([\w./-]+))$/.exec(command) ?? [];
  return quoted ?? bare ?? command;
}

function fileTool(all: Change[]): Tool {
  const paths = all.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : path));
  const every = (test: (change: Change) => unknown): boolean => all.length > 0 && all.every(test);
  const toolKind = every(({ kind }) => kind.type === "delete")
    ? "delete"
    : every(({ kind }) => kind.move_path)
      ? "move"
      : "edit";
  const title = `${{ delete: "Delete", move: "Move", edit: "Edit" }[toolKind]} ${paths.join(", ") || "files"}`;
  return { title, toolKind, paths, diffs: all.map(diffOf) };
}

/** `diff` is the whole text of a file that is added or deleted, and otherwise hunks with a remark after a move. */
function diffOf({ path, kind, diff }: Change): FileDiff {
  if (kind.type === "add") return { path, before: null, after: diff };
  if (kind.type === "delete") return { path, before: diff, after: "" };
  const hunks = diff.replace(/\n\nMoved to: .*$/, "");
  return { path, patch: `--- ${path}\n+++ ${kind.move_path ?? path}\n${hunks}` };
}
