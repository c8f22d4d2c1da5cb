// An ACP agent that answers any prompt with as many small chunks as its argument says.
import { once } from "node:events";
import { createInterface } from "node:readline";

const chunks = Number(process.argv[2]);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const results = {
  initialize: { protocolVersion: 1, agentCapabilities: {} },
  "session/new": { sessionId: "bench" },
  "session/prompt": { stopReason: "end_turn" },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  for (let n = 0; method === "session/prompt" && n < chunks; n++) {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: `chunk ${n}\n` } };
    if (!send({ method: "session/update", params: { sessionId: "bench", update } }))
      await once(process.stdout, "drain");
  }
  if (id !== undefined) send({ id, result: results[method] ?? {} });
}
