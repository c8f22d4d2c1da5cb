import { randomUUID } from "node:crypto";
import type { Dialect, Frame, Part } from "./dialect.ts";

/** Anthropic Messages, also as Vertex serves them, with Claude Code's tools. */
export const anthropic: Dialect = {
  serves: (path) => path === "/v1/messages" || path.endsWith(":streamRawPredict"),

  answerSideCall(body) {
    const { tools = [] }: { tools?: unknown[] } = JSON.parse(body);
    // Claude Code asks for a title after every turn until it gets one in this shape.
    return tools.length === 0 ? JSON.stringify({ title: "Scripted title" }) : undefined;
  },

  tools: {
    write: (path, content) => ({ name: "Write", input: { file_path: path, content } }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
    ask: (question, labels) => {
      const options = labels.map((label) => ({ label, description: `Choose ${label}` }));
      return {
        name: "AskUserQuestion",
        input: { questions: [{ question, header: "Question", multiSelect: false, options }] },
      };
    },
  },

  stream(parts, body) {
    // Echoed, because a resumed session takes its model from the last response.
    const { model = "claude-sonnet-4-5" }: { model?: string } = JSON.parse(body);
    const usage = { input_tokens: 100, output_tokens: 10 };
    const message = { id: newId("msg"), type: "message", role: "assistant", model, content: [], usage };
    const stop_reason = parts.some((part) => "tool" in part) ? "tool_use" : "end_turn";
    const blocks = parts.flatMap(blockFrames);
    return {
      opening: [frame("message_start", { message }), ...blocks.slice(0, -1)],
      closing: [...blocks.slice(-1), frame("message_delta", { delta: { stop_reason }, usage }), frame("message_stop")],
    };
  },

  errorBody: (_status, message) => ({ type: "error", error: { type: "invalid_request_error", message } }),

  quotaReply: (resetsAt) => ({
    headers: {
      "anthropic-ratelimit-unified-status": "rejected",
      "anthropic-ratelimit-unified-reset": String(resetsAt),
      "anthropic-ratelimit-unified-representative-claim": "five_hour",
    },
    body: {
      type: "error",
      error: { type: "rate_limit_error", message: "This would exceed your account's rate limit." },
    },
  }),
};

function blockFrames(part: Part, index: number): Frame[] {
  const { block, deltas } = contentBlock(part);
  return [
    frame("content_block_start", { index, content_block: block }),
    ...deltas.map((delta) => frame("content_block_delta", { index, delta })),
    frame("content_block_stop", { index }),
  ];
}

function contentBlock(part: Part): { block: object; deltas: object[] } {
  if ("say" in part) return { block: { type: "text", text: "" }, deltas: [{ type: "text_delta", text: part.say }] };
  if ("think" in part) {
    return {
      block: { type: "thinking", thinking: "" },
      deltas: [
        { type: "thinking_delta", thinking: part.think },
        { type: "signature_delta", signature: "scripted" },
      ],
    };
  }
  return {
    block: { type: "tool_use", id: newId("toolu"), name: part.tool.name, input: {} },
    deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(part.tool.input) }],
  };
}

function frame(type: string, fields: object = {}): Frame {
  return { event: type, data: { type, ...fields } };
}

function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}
