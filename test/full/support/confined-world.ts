import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { payloads } from "../../support/cli.ts";
import { createWorld } from "../../support/world.ts";
import { requirePrerequisite } from "./prerequisites.ts";

export function requireSandbox(): void {
  const { status } = spawnSync("bwrap", ["--unshare-user", "--ro-bind", "/", "/", "true"]);
  requirePrerequisite(status === 0 ? undefined : "bubblewrap does not work here: run `apt install bubblewrap`");
}

/** An agent that runs its prompt as a shell script, and replies with the output. */
const shell = {
  turn: (agent, prompt) =>
    new Promise((resolve) => {
      const child = agent.spawn("sh", ["-c", `exec 2>&1; ${prompt}`]);
      child.stdout.on("data", (text) => agent.say(String(text)));
      child.on("close", () => resolve("end_turn"));
    }),
};

type Setting = Parameters<typeof createWorld>[1] & { sandbox?: object; statePaths?: string[]; script?: object };

/** A world whose fake agent runs confined. */
export function createConfinedWorld({ sandbox, statePaths = [], script = shell, ...setting }: Setting = {}) {
  const world = createWorld(script, setting);
  const configure = (more?: object) =>
    world.configure({
      runtimes: { fake: { ...world.fake, statePaths: [world.agentFolder, ...statePaths] } },
      sandbox: { mode: "required", ...sandbox },
      ...setting.settings,
      ...more,
    });
  configure();
  return {
    ...world,
    configure,
    sh: (commands: string, ...flags: string[]) => world.json("run", commands, ...flags),
    payloadsOf: async (id: string, kind: Parameters<typeof payloads>[1]) => payloads(await world.events(id), kind),
  };
}

/** A loopback HTTP server that lasts for the test. */
export async function serve(listener: RequestListener = (_, response) => response.end("reached")) {
  const requests: string[] = [];
  const server = createServer(listener).on("request", ({ url = "" }) => requests.push(url));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, requests };
}
