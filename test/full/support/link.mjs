// The network between a worker and some loopback ports. Each line of input sets how it behaves, and is echoed once it does:
// "up", "down", "half", which cuts the first port only, or "lossy", in which every third request to it loses its answer.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";

const sockets = new Map();
let state = "up";
let answers = 0;
const isCut = (position) => state === "down" || (state === "half" && position === 0);

const servers = process.argv.slice(2).map((port, position) =>
  createServer((near) => {
    if (isCut(position)) return near.destroy();
    const far = connect(Number(port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.set(from.setNoDelay(), position);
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
  for (const [socket, position] of sockets) if (isCut(position)) socket.destroy();
  console.log(state);
}
process.exit();
