import type { Dialect } from "./dialect.ts";

/** No provider's format: the parts as they are, for an agent that is itself a fixture. */
export const fixture: Dialect = {
  serves: (path) => path === "/fixture",
  answerSideCall: () => undefined,
  tools: {
    write: (path, content) => ({ name: "write", input: { path, content } }),
    shell: (command) => ({ name: "shell", input: { command } }),
    mcp: (providerIdentifier, toolName, args) => ({ name: "mcp", input: { providerIdentifier, toolName, args } }),
    ask: (question, options) => ({ name: "ask", input: { question, options } }),
  },
  stream: (parts) => ({ opening: parts.map((data) => ({ data })), closing: [] }),
  errorBody: (_, message) => ({ message }),
};
