import { randomUUID } from "node:crypto";
import type { Dialect, Frame, Part } from "./dialect.ts";

/** OpenAI's chat completions, with OpenCode's tools. */
export const chatCompletions: Dialect = {
  serves: (path) => path.endsWith("/chat/completions"),

  answerSideCall: (body) => (JSON.parse(body).tools?.length ? undefined : "Scripted title"),

  tools: {
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    shell: (command) => ({ name: "bash", input: { command } }),
    mcp: (server, tool, input) => ({ name: `${server}_${tool}`, input }),
    ask(question, options) {
      const questions = [
        { question, header: "Choice", options: options.map((label) => ({ label, description: label })) },
      ];
      return { name: "question", input: { questions } };
    },
  },

  stream(parts) {
    const id = randomUUID();
    const frame = (delta: object, finish_reason: string | null = null, more = {}): Frame => ({
      data: { id, choices: [{ index: 0, delta, finish_reason }], ...more },
    });
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
    const reason = parts.some((part) => "tool" in part) ? "tool_calls" : "stop";
    return {
      opening: parts.map((part) => frame(deltaOf(part))),
      closing: [frame({}, reason, { usage }), { data: "[DONE]" }],
    };
  },

  errorBody: (_, message) => ({ error: { type: "invalid_request_error", message } }),
};

function deltaOf(part: Part): object {
  if ("say" in part) return { content: part.say };
  if ("think" in part) return { reasoning_content: part.think };
  const call = { name: part.tool.name, arguments: JSON.stringify(part.tool.input) };
  return { tool_calls: [{ index: 0, id: `call_${randomUUID()}`, type: "function", function: call }] };
}
