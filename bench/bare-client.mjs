// The least that a client can do: one prompt, with the answer printed. It is the floor that the others are measured from.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [script, text] = process.argv.slice(2);
const agent = spawn(process.execPath, [script], { stdio: ["pipe", "pipe", "inherit"] });
const requests = [
  ["initialize", { protocolVersion: 1 }],
  ["session/new", { cwd: process.cwd(), mcpServers: [] }],
  ["session/prompt", { sessionId: "bench", prompt: [{ type: "text", text }] }],
];
const answer = [];

function send(id) {
  if (id < requests.length)
    return agent.stdin.write(
      `${JSON.stringify({ jsonrpc: "2.0", id, method: requests[id][0], params: requests[id][1] })}\n`,
    );
  agent.stdin.end();
  process.stdout.write(answer.join(""));
}

createInterface({ input: agent.stdout }).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  if (params) answer.push(params.update.content.text);
  else send(id + 1);
});
send(0);
