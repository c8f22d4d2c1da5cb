// The MCP server that an agent starts in place of a gated one. It pipes its input and output to the gateway.
// It runs among the agent's processes, so it holds no rule and imports nothing of Belay.
import { readFileSync } from "node:fs";
import { connect } from "node:net";

const [pass = "", server] = process.argv.slice(2);
const [port, grant] = readFileSync(pass, "utf8").split(" ");
const socket = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
socket.write(`${grant} ${server}\n`);
process.stdin.pipe(socket).pipe(process.stdout);
socket.on("error", ({ message }) => {
  process.stderr.write(`Belay's tool gateway cannot be reached: ${message}\n`);
  process.exitCode = 1;
});
socket.on("close", () => process.stdin.destroy());
