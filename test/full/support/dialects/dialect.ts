import type { IncomingHttpHeaders } from "node:http";

/** One model response, in no provider's terms. Each dialect maps it to the tools of its agent. */
export type Step =
  | { say: string; think?: string }
  | { write: { path: string; content: string } }
  | { shell: string }
  | { ask: { question: string; options: string[] } }
  | { mcp: { server: string; tool: string; input: object } }
  /** Calls a tool by the agent's own name for it, for whatever the neutral steps cannot say. */
  | { tool: ToolCall }
  /** Streams the text, then holds the response open until the agent hangs up. */
  | { hang: string }
  /** Streams the text once `when` has resolved. */
  | { sayLater: string; when: Promise<unknown> }
  /** Answers with this HTTP status. An agent may retry, so it repeats until a step is queued behind it. */
  | { error: number }
  /** Answers 429, and repeats like an error. The time is in seconds since 1970. */
  | { error: 429; quotaResetsAt: number };

interface ToolCall {
  /** The group that Codex keeps a tool in, such as an MCP server's. */
  namespace?: string;
  name: string;
  input: object;
}

/** What a model streams: thinking, text or a tool call. */
export type Part = { think: string } | { say: string } | { tool: ToolCall };

export interface Frame {
  event?: string;
  data: object | string;
}

/** A provider's wire format, and the tool names of the agent that speaks it. */
export interface Dialect {
  serves(path: string, headers: IncomingHttpHeaders): boolean;
  /** The answer to a request from outside the agent's main loop, such as for a title. Otherwise undefined. */
  answerSideCall(body: string, headers: IncomingHttpHeaders): string | undefined;
  tools: {
    write(path: string, content: string): ToolCall;
    shell(command: string): ToolCall;
    mcp(server: string, tool: string, input: object): ToolCall;
    ask?(question: string, options: string[]): ToolCall;
  };
  /** A response as server-sent events. A hanging response never sends `closing`. */
  stream(parts: Part[], body: string): { opening: Frame[]; closing: Frame[] };
  errorBody(status: number, message: string): object;
  /** How the provider says that a quota is used up, where that is more than a 429 with `Retry-After`. */
  quotaReply?(resetsAt: number, seconds: number): { headers?: Record<string, string>; body: object };
}
