// Holds a network namespace open, and relays loopback ports inside it to unix sockets. The argument is a JSON object
// of sockets by port.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

for (const [port, socketPath] of Object.entries(JSON.parse(process.argv[2]))) {
  // An agent that cancels a turn resets its connection, which is no fault.
  const server = createServer((client) => pipeline(client, connect(socketPath), client, () => {}));
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
}
console.log("listening");

// Stdin closes when the test process ends, however it ends, so the relay is never left behind.
process.stdin.on("close", () => process.exit()).resume();
