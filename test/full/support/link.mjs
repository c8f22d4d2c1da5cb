// The network between a worker and some loopback ports. Each line of input sets how it behaves, and is echoed once it does:
// "up", "down", or "lossy", in which every third request that reaches the first port loses its answer.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";

const sockets = new Set();
let state = "up";
let answers = 0;

const servers = process.argv.slice(2).map((port, position) =>
  createServer((near) => {
    if (state === "down") return near.destroy();
    const far = connect(Number(port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => {}).on("close", () => sockets.delete(from) && to.destroy());
    }
    near.pipe(far);
    far.on("data", (bytes) => {
      const isAnswer = position === 0 && bytes.toString("latin1", 0, 5) === "HTTP/";
      if (state === "lossy" && isAnswer && ++answers % 3 === 0) far.destroy();
      else near.write(bytes);
    });
  }).listen(0, "127.0.0.1"),
);
await Promise.all(servers.map((server) => once(server, "listening")));
console.log(servers.map((server) => server.address().port).join(" "));

for await (const line of createInterface(process.stdin)) {
  state = line;
  if (state === "down") for (const socket of sockets) socket.destroy();
  console.log(state);
}
process.exit();
