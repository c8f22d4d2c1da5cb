// The first program in every sandbox. It opens the ports that lead out and hands them to Belay, then probes the
// boundary. The confined program starts only if Belay is content with its report. It imports nothing of Belay's,
// because every run waits for it to load.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { accessSync, closeSync, constants, fstatSync, openSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import type { Brief, FromInside, ToInside } from "./messages.ts";

const send = (message: FromInside, handle?: Server | Socket): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, handle, {}, resolve));

function succeeds(attempt: () => unknown): boolean {
  try {
    return attempt() !== false;
  } catch {
    return false;
  }
}

function isReachable({ path, identity }: Brief["hidden"][number]): boolean {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const { dev, ino } = fstatSync(file, { bigint: true });
  closeSync(file);
  return `${dev}:${ino}` === identity;
}

async function dial(port: number): Promise<Socket> {
  const socket = connect(port, "127.0.0.1");
  await once(socket, "connect");
  return socket;
}

async function handOver(port: number, host: string): Promise<void> {
  const server = createServer();
  await once(server.listen(port, host), "listening");
  await send({ type: "listening", port }, server);
  server.close();
}

async function probeNetwork({ listen, proxy, closed }: NonNullable<Brief["network"]>): Promise<string[]> {
  const faults: string[] = [];
  for (const port of listen) {
    await handOver(port, "127.0.0.1").catch(({ code }) => faults.push(`port ${port} cannot be opened in it (${code})`));
    // Not every machine has IPv6.
    if (port !== proxy) await handOver(port, "::1").catch(() => {});
  }
  // No answer is a fault, which is reported below.
  const answer = await dial(proxy)
    .then((socket) => once(socket.end("OPTIONS * HTTP/1.0\r\n\r\n"), "data"))
    .catch(() => []);
  if (!String(answer[0]).includes(" 204 ")) faults.push("the proxy does not answer");
  if (
    await dial(closed).then(
      (socket) => socket.destroy(),
      () => null,
    )
  )
    faults.push("this machine's ports can be reached");
  return faults;
}

function probeCommand([program = "", ...args]: string[], { env }: Brief): Promise<string[]> {
  return new Promise((resolve) => {
    execFile(program, args, { env }, (error, _, stderr) =>
      resolve(error ? [`${program} fails: ${stderr.trim() || error.code}`] : []),
    );
  });
}

async function probe(brief: Brief): Promise<string[]> {
  const may = (mode: number, path: string): boolean => succeeds(() => accessSync(path, mode));
  const running = [
    ...brief.commands.map((command) => probeCommand(command, brief)),
    brief.network ? probeNetwork(brief.network) : [],
  ];
  return [
    ...brief.writable.filter((path) => !may(constants.W_OK, path)).map((path) => `${path} cannot be written`),
    ...brief.readOnly.filter((path) => may(constants.W_OK, path)).map((path) => `${path} can be written`),
    ...brief.hidden.filter((file) => succeeds(() => isReachable(file))).map(({ path }) => `${path} can be read`),
    ...(await Promise.all(running)).flat(),
  ];
}

process.on("message", async (message: ToInside) => {
  if (message.type === "dial") {
    // The other side learns of a failure from the missing socket.
    await send({ type: "dialled", id: message.id }, await dial(message.port).catch(() => undefined));
  } else {
    await send({ type: "probed", faults: await probe(message.brief) });
    if (!message.brief.stay) process.exit();
  }
});
process.on("disconnect", () => process.exit());
