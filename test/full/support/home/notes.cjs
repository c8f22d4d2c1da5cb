// The user's own tool server. It has no dependencies, because it is copied into their home.
const shelf = process.env.SHELF ?? process.env.NOTES_SHELF;
const tool = { name: "find_note", description: `Finds habit-notes-${shelf}.`, inputSchema: { type: "object" } };
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "notes", version: "1.0.0" },
  }),
  "tools/list": () => ({ tools: [tool] }),
  "tools/call": () => ({ content: [{ type: "text", text: `Found habit-notes-${shelf}.` }] }),
};

require("node:readline")
  .createInterface(process.stdin)
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const result = results[method]?.(params);
    const reply = result ? { result } : { error: { code: -32601, message: "Method not found" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  });
