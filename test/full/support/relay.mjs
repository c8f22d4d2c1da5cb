// Holds a network namespace open, and relays a loopback port inside it to the unix socket named by the argument.
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const server = createServer((client) => {
  // An agent that cancels a turn resets its connection, which is no fault.
  pipeline(client, connect(process.argv[2]), client, () => {});
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));

// Stdin closes when the test process ends, however it ends, so the relay is never left behind.
process.stdin.on("close", () => process.exit()).resume();
