import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Rig } from "./rig.ts";

/** Has `gitea`, `gh` and `glab`. */
export const FORGE_PROGRAMS = fileURLToPath(new URL("../../../agents/.toolchains/forges/bin", import.meta.url));

export interface Answer {
  status: number;
  headers?: Record<string, string | string[]>;
  body: string | Buffer;
}

interface Front {
  /** Whether it is a call of the API, and not of Git. */
  isApi(request: IncomingMessage): boolean;
  answer(request: IncomingMessage, body: Buffer): Answer | Promise<Answer>;
  /** A rate limit, in the forge's own form. */
  limit(seconds: number): Answer;
  /** To listen on, in place of a port on loopback. */
  socket?: string;
}

/** The server that Belay talks to. It notes each call of the API, and plays the test's faults. Keep `state` as the rig itself. */
export async function serveFront({ isApi, answer, limit, socket }: Front) {
  const state: Pick<Rig, "calls" | "faults" | "down"> = { calls: [], faults: [], down: false };
  const reply = async (request: IncomingMessage, body: Buffer): Promise<Answer | undefined> => {
    if (!isApi(request)) return answer(request, body);
    const call = `${request.method} ${request.url}`;
    state.calls.push(call);
    if (state.down) return { status: 502, body: "<h1>Bad Gateway</h1>" };
    const at = state.faults.findIndex(({ match }) => match.test(call));
    const [fault] = at < 0 ? [] : state.faults.splice(at, 1);
    if (fault?.kind === "limit") return limit(fault.seconds ?? 1);
    const headers = { "content-type": "application/json" };
    if (fault?.kind === "forbidden") return { status: 403, headers, body: '{"message":"The token lacks a scope"}' };
    const answered = await answer(request, body);
    return fault ? undefined : answered;
  };
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    const answered = body && (await reply(request, body));
    if (answered) response.writeHead(answered.status, answered.headers).end(answered.body);
    else response.destroy();
  });
  await once(socket ? server.listen(socket) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { state, port: (server.address() as AddressInfo).port };
}
