import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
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

/** The same, with Copilot's tools. */
export const copilot: Dialect = {
  ...chatCompletions,
  serves: (path, headers) => chatCompletions.serves(path, headers) && "x-interaction-type" in headers,
  tools: {
    write: (path, content) => ({ name: "create", input: { path, file_text: content } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Runs it" } }),
    mcp: (server, tool, input) => ({ name: `${server}-${tool}`, input }),
  },
};

/** The same, with Qwen Code's tools. */
export const qwen: Dialect = {
  ...chatCompletions,
  serves: (path, headers) => chatCompletions.serves(path, headers) && /^QwenCode/.test(headers["user-agent"] ?? ""),
  // After a turn it suggests the next prompt, with all its tools, and looks for things to remember, with a few.
  answerSideCall: (body) =>
    !body.includes('"name":"tool_search"') || body.includes("[SUGGESTION MODE") ? "Nothing." : undefined,
  tools: {
    write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    mcp: (server, tool, input) => ({ name: `mcp__${server}__${tool}`, input }),
    ask: (question, options) => ({ ...chatCompletions.tools.ask(question, options), name: "ask_user_question" }),
  },
  stream(parts, body) {
    // It takes only a full path, which a model makes from the folder that it is told of.
    const folder = /working in the directory: ([^\\]+)/.exec(body)?.[1] ?? "";
    const placed = parts.map((part) => {
      if (!("tool" in part && "file_path" in part.tool.input)) return part;
      const input = { ...part.tool.input, file_path: resolve(folder, String(part.tool.input.file_path)) };
      return { tool: { ...part.tool, input } };
    });
    return chatCompletions.stream(placed, body);
  },
};

function deltaOf(part: Part): object {
  if ("say" in part) return { content: part.say };
  if ("think" in part) return { reasoning_content: part.think };
  const call = { name: part.tool.name, arguments: JSON.stringify(part.tool.input) };
  return { tool_calls: [{ index: 0, id: `call_${randomUUID()}`, type: "function", function: call }] };
}
