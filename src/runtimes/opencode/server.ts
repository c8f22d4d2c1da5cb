import { type IncomingMessage, request } from "node:http";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { trace } from "../../diagnostics/log.ts";
import { BelayError } from "../../model/error.ts";
import type { AgentStreams, LaunchContext } from "../adapter.ts";
import { failureOf } from "../failures.ts";
import { readFault } from "../fault.ts";
import { readLines, readWhole } from "../lines.ts";
import { agentExited } from "../profile.ts";
import { anyObject, parseBounded, parseReply } from "../wire.ts";

const LISTENING = /^opencode server listening on http:\/\/127\.0\.0\.1:(\d+)\s*$/;
const MAX_RECONNECTS = 5;
const RECONNECT_MS = 50;

const serverEvent = z.object({ type: z.string(), properties: anyObject.catch({}) });
export type ServerEvent = z.infer<typeof serverEvent>;

/** One `opencode serve` process, over HTTP. The SDK's client bounds neither a frame nor its reconnections. */
export class Server {
  /** Resolves when the process has closed its output. */
  readonly ended: Promise<void>;
  readonly #context: LaunchContext;
  readonly #auth: string;
  readonly #dial: AgentStreams["dial"];
  readonly #port: Promise<unknown>;
  #isGone = false;

  constructor({ stdout, dial }: AgentStreams, password: string, context: LaunchContext) {
    let announce: (port: number) => void = () => {};
    this.#context = context;
    this.#dial = dial;
    this.#auth = `opencode:${password}`;
    const announced = new Promise((resolve) => {
      announce = resolve;
    });
    this.ended = this.#readOutput(stdout, announce);
    this.#port = Promise.race([announced, this.ended]);
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return parseReply(this.#context.profile, `GET ${path}`, schema, await this.send("GET", path));
  }

  /** Sends once. If no whole reply comes, nobody knows whether the request took effect. */
  async send(method: "GET" | "POST" | "PATCH", path: string, body?: object): Promise<unknown> {
    const response = await this.#open(method, path, body);
    const reply = await readWhole(response).catch((error: unknown) => {
      throw error instanceof BelayError ? error : agentExited();
    });
    const status = response.statusCode ?? 0;
    trace(() => `to the agent: ${method} ${path}: status ${status}, ${reply.length} characters`);
    if (status < 300) return parseBounded(reply);
    // The status is its own server's, so a 401 or a 429 says nothing of the account.
    const fault = status === 401 ? { kind: "other" as const, text: "" } : readFault(reply);
    throw failureOf(this.#context.profile, `${method} ${path} (${status})`, fault);
  }

  /** Each stream starts with `server.connected`. This ends when the server is gone, or its stream keeps dropping. */
  async *events(): AsyncGenerator<ServerEvent> {
    for (let drops = 0; drops <= MAX_RECONNECTS && !this.#isGone; drops += 1) {
      try {
        for await (const lines of readLines(await this.#open("GET", "/event"))) {
          for (const line of lines) {
            const event = line.startsWith("data:") && serverEvent.safeParse(parseBounded(line.slice(5))).data;
            if (!event) continue;
            trace(() => `from the agent: ${event.type}, ${line.length} characters`);
            // Heartbeats are seconds apart, so a stream that lasts until one was healthy.
            if (event.type === "server.heartbeat") drops = 0;
            yield event;
          }
          await this.#context.host.ready();
        }
      } catch (error) {
        if (error instanceof BelayError && error.code !== "agent-exited") throw error;
      }
      await Promise.race([sleep(RECONNECT_MS * 2 ** drops), this.ended]);
    }
  }

  async #open(method: string, path: string, body?: object): Promise<IncomingMessage> {
    const port = await this.#port;
    // Once the process is gone, its port may be another program's, which must not get the password.
    if (this.#isGone || typeof port !== "number") throw agentExited();
    const headers = body && { "content-type": "application/json" };
    // A connection for each request: one that was kept alive could close just as a prompt is written to it.
    const socket = await this.#dial(port).catch(() => Promise.reject(agentExited()));
    return new Promise((resolve, reject) => {
      request(
        { host: "127.0.0.1", port, method, path, headers, auth: this.#auth, createConnection: () => socket },
        resolve,
      )
        .on("error", () => reject(agentExited()))
        .end(body && JSON.stringify(body));
    });
  }

  async #readOutput(stdout: Readable, announce: (port: number) => void): Promise<void> {
    const { host } = this.#context;
    try {
      for await (const lines of readLines(stdout)) {
        for (const line of lines) {
          const port = LISTENING.exec(line)?.[1];
          if (port) announce(Number(port));
          else host.emit({ kind: "agent.diagnostic", payload: { text: `${line}\n` } });
        }
        await host.ready();
      }
    } catch {
      // Output that breaks off says the same as output that ends.
    }
    this.#isGone = true;
  }
}
