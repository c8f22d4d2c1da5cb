// A Temporal development server, for the tests and the benchmark.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const TEMPORAL = fileURLToPath(new URL("../test/agents/.temporal/bin/temporal", import.meta.url));

/** `prefix` runs it in another network namespace. It keeps nothing once it is stopped. */
export async function startTemporal({ prefix = [], port } = {}) {
  port ??= await freePort();
  const [command, ...args] = [
    ...prefix,
    TEMPORAL,
    "server",
    "start-dev",
    "--headless",
    "--ip",
    "127.0.0.1",
    "--port",
    String(port),
  ];
  // It would ask Temporal's makers for the newest version.
  const env = { HOME: "/nonexistent", TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  const server = spawn(command, args, { env, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  for await (const line of createInterface(server.stdout)) {
    if (!line.includes(`:${port}`)) continue;
    server.stdout.resume();
    return {
      port,
      address: `127.0.0.1:${port}`,
      pid: server.pid,
      async stop() {
        server.kill("SIGKILL");
        await exited;
      },
    };
  }
  throw new Error(`Temporal ended before it listened on port ${port}.`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
