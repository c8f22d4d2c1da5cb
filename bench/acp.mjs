// The least that an ACP agent needs.
import { once } from "node:events";
import { createInterface } from "node:readline";

const sessionId = "bench";
const RESULTS = {
  initialize: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
  "session/new": { sessionId },
};
const OPTIONS = [{ optionId: "yes", name: "Allow", kind: "allow_once" }];

/** Returns something to wait for only if the pipe is full. */
const send = (message) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`) || once(process.stdout, "drain");

/** `turn` gets the prompt, and ways to speak, to send any update, and to ask for permission. `onOutcome` hears every answer. */
export function serve(turn, onOutcome) {
  let onAnswer;
  let asked = 0;
  const update = (update) => send({ method: "session/update", params: { sessionId, update } });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const ask = (title) => {
    const id = `ask-${asked++}`;
    send({
      id,
      method: "session/request_permission",
      params: { sessionId, toolCall: { toolCallId: id, title, kind: "execute" }, options: OPTIONS },
    });
    return new Promise((resolve) => (onAnswer = resolve));
  };
  createInterface({ input: process.stdin })
    .on("close", () => process.exit())
    .on("line", async (line) => {
      const { id, method, params, result } = JSON.parse(line);
      if (!method) {
        onOutcome?.(result.outcome);
        return onAnswer();
      }
      if (method === "session/cancel") process.exit();
      if (method !== "session/prompt") return send({ id, result: RESULTS[method] ?? {} });
      try {
        await turn(params.prompt[0].text, { say, update, ask });
        send({ id, result: { stopReason: "end_turn" } });
      } catch ({ message }) {
        send({ id, error: { code: -32603, message } });
      }
    });
}
