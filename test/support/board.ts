import { randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import type { cliIn } from "./cli.ts";
import { until } from "./scratch.ts";

type Cli = Pick<ReturnType<typeof cliIn>, "start">;

/** `belay board` in a world, with a client for its API. */
export async function startBoard(world: Cli, port = "0") {
  const { child, output, done } = world.start(["board", "--json", "--no-open", "--port", port]);
  const kill = async () => {
    child.kill("SIGKILL");
    await done;
  };
  onTestFinished(kill);
  await until(() => output.stdout.includes("\n"));
  const { url } = JSON.parse(output.stdout);
  const { origin, hash, port: taken } = new URL(url);
  const token = hash.replace("#token=", "");
  const authorization = `Bearer ${token}`;

  /** `line` is a method and a path. */
  async function api(
    line: string,
    body?: unknown,
    headers: Record<string, string> = { "idempotency-key": randomUUID() },
  ) {
    const [method, path] = line.split(" ");
    const response = await fetch(`${origin}/api${path}`, {
      method,
      headers: { authorization, ...headers },
      body: JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  }

  /** Collects a stream's messages until it breaks. */
  async function listen(path: string, headers: Record<string, string> = {}) {
    const response = await fetch(`${origin}/api${path}`, { headers: { authorization, ...headers } });
    let text = "";
    const collect = new WritableStream({
      write(chunk) {
        text += chunk;
      },
    });
    response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeTo(collect)
      .catch(() => {});
    return () =>
      [...text.matchAll(/^id: (\d+)\ndata: (.*)\n\n/gm)].map(([, id, data]) => ({ id, ...JSON.parse(data) }));
  }

  const get = async (path: string) => (await api(`GET ${path}`)).body;
  const card = async (id: string) => (await get("/cards")).cards.find((each) => each.id === id);
  return { url, origin, port: taken, token, api, get, card, listen, kill, pid: child.pid };
}
