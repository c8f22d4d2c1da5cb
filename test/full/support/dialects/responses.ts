import { randomUUID } from "node:crypto";
import { chatCompletions } from "./chat-completions.ts";
import type { Dialect, Frame, Part } from "./dialect.ts";

/** OpenAI's Responses API, which three agents speak, each with tools of its own. */
const responses: Pick<Dialect, "stream" | "errorBody"> = {
  stream(parts, body) {
    const response = { id: randomUUID(), object: "response", created_at: 0, model: JSON.parse(body).model };
    const usage = {
      input_tokens: 100,
      output_tokens: 10,
      total_tokens: 110,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens_details: { reasoning_tokens: 0 },
    };
    const output = parts.map(itemOf);
    const frames = [
      ["created", { response: { ...response, status: "in_progress", output: [] } }],
      ...parts.flatMap((part, output_index) => {
        const item = output[output_index];
        const place = { item_id: item.id, output_index };
        return [
          [
            "output_item.added",
            {
              output_index,
              item: { ...item, ...("say" in part && { content: [] }), ...("think" in part && { summary: [] }) },
            },
          ],
          ...("say" in part
            ? [["output_text.delta", { ...place, content_index: 0, delta: part.say, logprobs: [] }]]
            : []),
          ...("think" in part
            ? [["reasoning_summary_text.delta", { ...place, summary_index: 0, delta: part.think }]]
            : []),
          ["output_item.done", { output_index, item }],
        ];
      }),
      ["completed", { response: { ...response, status: "completed", output, usage } }],
    ].map(
      ([name, data], sequence_number): Frame => ({
        event: `response.${name}`,
        data: { type: `response.${name}`, sequence_number, ...data },
      }),
    );
    return { opening: frames.slice(0, -2), closing: frames.slice(-2) };
  },

  errorBody: (_, message) => ({ error: { type: "invalid_request_error", message } }),
};

function itemOf(part: Part) {
  const item = { id: `item_${randomUUID()}`, status: "completed" };
  if ("think" in part) return { ...item, type: "reasoning", summary: [{ type: "summary_text", text: part.think }] };
  if ("say" in part)
    return {
      ...item,
      type: "message",
      role: "assistant",
      content: [{ type: "output_text", text: part.say, annotations: [] }],
    };
  if (part.tool.name === "tool_search")
    return { ...item, type: "tool_search_call", call_id: item.id, execution: "client", arguments: part.tool.input };
  return {
    ...item,
    type: "function_call",
    call_id: `call_${randomUUID()}`,
    namespace: part.tool.namespace,
    name: part.tool.name,
    arguments: JSON.stringify(part.tool.input),
  };
}

const described = (options: string[]) => options.map((label) => ({ label, description: label }));

export const grok: Dialect = {
  ...responses,
  serves: (path, headers) =>
    path.endsWith("/responses") && Object.keys(headers).some((name) => name.startsWith("x-grok-")),
  // Calls for titles and summaries can carry tools too, but never this header.
  answerSideCall: (_, headers) => ("x-grok-turn-idx" in headers ? undefined : "Scripted title"),
  tools: {
    write: (path, content) => ({ name: "write", input: { file_path: path, content } }),
    mcp: (server, tool, tool_input) => ({ name: "use_tool", input: { tool_name: `${server}__${tool}`, tool_input } }),
    shell: (command) => ({ name: "run_terminal_command", input: { command, description: "Run it" } }),
    ask: (question, options) => ({
      name: "ask_user_question",
      input: { questions: [{ question, options: described(options) }] },
    }),
  },
};

function patchAdding(path: string, content: string): string {
  return `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch`;
}

export const opencode: Dialect = {
  ...responses,
  serves: (path, headers) => path.endsWith("/responses") && /^opencode/.test(headers["user-agent"]),
  answerSideCall: chatCompletions.answerSideCall,
  tools: {
    ...chatCompletions.tools,
    write: (path, content) => ({ name: "apply_patch", input: { patchText: patchAdding(path, content) } }),
  },
};

export const codex: Dialect = {
  ...responses,
  serves: (path) => path.endsWith("/responses"),
  answerSideCall: () => undefined,
  quotaReply: (resetsAt) => ({
    headers: { "x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": String(resetsAt) },
    body: { error: { type: "usage_limit_reached", plan_type: "pro", resets_at: resetsAt } },
  }),
  tools: {
    write: (path, content) => ({
      name: "exec_command",
      input: { cmd: `apply_patch <<'EOF'\n${patchAdding(path, content)}\nEOF` },
    }),
    mcp: (server, name, input) => ({ namespace: `mcp__${server.replaceAll("-", "_")}`, name, input }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
    ask: (question, options) => ({
      name: "request_user_input",
      input: { questions: [{ id: "choice", header: "Choice", question, options: described(options) }] },
    }),
  },
};
