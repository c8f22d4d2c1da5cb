// The protocol has no voice but the user's and the agent's. So Belay speaks in tool calls of its own, which an editor
// shows as cards, apart from the agent's messages.

import { resolve } from "node:path";
import type { SessionUpdate, ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import { hunksOf } from "../model/hunks.ts";
import { newId } from "../model/id.ts";
import type { FileDiff } from "../model/request.ts";
import { safe, safeLine } from "../model/wording.ts";

/** An agent's own calls have ids that start with their run's, so it cannot change or forge one of these. */
export function ownCallId(key: string = newId(10)): string {
  return `belay:${key}`;
}

export function agentCallId(runId: string, toolCallId: string): string {
  return `${runId}:${toolCallId}`;
}

export function ownTitle(title: string): string {
  return `Belay: ${safeLine(title)}`;
}

/** A finished card. Editors fold its `detail` away, so the title says what matters. */
export function card(title: string, detail = "", more: Partial<ToolCall> = {}): SessionUpdate {
  return {
    sessionUpdate: "tool_call",
    toolCallId: ownCallId(),
    title: ownTitle(title),
    kind: "other",
    status: "completed",
    content: verbatim(detail),
    ...more,
  };
}

export function markdown(text: string): ToolCallContent[] {
  return text === "" ? [] : [{ type: "content", content: { type: "text", text: safe(text) } }];
}

/** In a code fence that nothing in the text can close. */
export function verbatim(text: string, language = ""): ToolCallContent[] {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return text.trim() === "" ? [] : markdown(`${fence}${language}\n${text.trimEnd()}\n${fence}`);
}

export function diffContent(diffs: FileDiff[], worktree: string): ToolCallContent[] {
  return diffs.flatMap((diff): ToolCallContent[] =>
    "patch" in diff
      ? verbatim(`+++ ${safeLine(diff.path)}\n${hunksOf(diff)}`, "diff")
      : [{ type: "diff", path: resolve(worktree, diff.path), oldText: diff.before, newText: diff.after }],
  );
}
