import type { Dialect, Frame, Part } from "./dialect.ts";

/** The Gemini API, with Gemini CLI's tools. */
export const gemini: Dialect = {
  // Gemini CLI's side calls use `:generateContent`, which does not stream, so they never take a step.
  serves: (path) => path.endsWith(":streamGenerateContent"),

  answerSideCall: () => undefined,

  tools: {
    write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
    mcp: (server, tool, input) => ({ name: `mcp_${server}_${tool}`, input }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
  },

  stream(parts, body) {
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
    const finished = { content: { role: "model", parts: [] }, finishReason: "STOP" };
    // The service for subscribers wraps each request, and each piece of the response.
    const frame = (response: object): Frame => ({ data: JSON.parse(body).request ? { response } : response });
    return { opening: parts.map(pieceOf).map(frame), closing: [frame({ candidates: [finished], usageMetadata })] };
  },

  errorBody: (code, message) => ({ error: { code, message } }),

  quotaReply(_, seconds) {
    const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${seconds}s` }];
    return {
      body: {
        error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "You exceeded your current quota.", details },
      },
    };
  },
};

function pieceOf(part: Part): object {
  return { candidates: [{ content: { role: "model", parts: [wirePart(part)] } }] };
}

function wirePart(part: Part): object {
  if ("say" in part) return { text: part.say };
  if ("think" in part) return { text: part.think, thought: true };
  return { functionCall: { name: part.tool.name, args: part.tool.input } };
}
