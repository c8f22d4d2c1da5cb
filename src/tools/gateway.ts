import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { ignore } from "../diagnostics/log.ts";
import type { ToolServer } from "../model/tool-server.ts";
import type { ServerDescriptor } from "../runtimes/tool-servers.ts";
import { Calls } from "./calls.ts";
import { Grant } from "./grant.ts";
import { CALL_LIMIT_MS } from "./limits.ts";
import type { ToolOptions } from "./options.ts";
import { serveAgent } from "./serve.ts";
import type { ToolSource } from "./source.ts";
import { Upstream } from "./upstream.ts";

const MAX_CONNECTIONS = 256;
const MAX_GREETING_BYTES = 128;
const GREETING_MS = 10_000;

/** Stands between an agent and its gated servers. A connection names the grant and a server, and then speaks MCP. */
export class Gateway {
  readonly grant: Grant;
  readonly #options: ToolOptions;
  readonly #upstreams: ToolSource[];
  readonly #calls: Calls;
  readonly #sockets = new Set<Socket>();
  readonly #listener = createServer({ noDelay: true }, (socket) => this.#admit(socket));

  static async listen(servers: ToolServer[], options: ToolOptions): Promise<Gateway> {
    const gateway = new Gateway(servers, options);
    await once(gateway.#listener.listen(0, "127.0.0.1"), "listening");
    // Only this file differs from run to run, so a session is told the same when it is created, loaded or resumed.
    // It is written before the agent starts, which could otherwise put a link in its place.
    mkdirSync(options.scratch, { recursive: true });
    rmSync(gateway.#pass, { force: true, recursive: true });
    writeFileSync(gateway.#pass, `${gateway.#port} ${gateway.grant.secret}`, { mode: 0o600 });
    return gateway;
  }

  private constructor(servers: ToolServer[], options: ToolOptions) {
    this.#options = options;
    this.grant = new Grant(options.signal);
    options.redactor.learn([this.grant.secret]);
    this.#upstreams = [...servers.map((server) => new Upstream(server, options)), ...options.own];
    this.#calls = new Calls(this.grant, options);
    this.#listener.maxConnections = MAX_CONNECTIONS;
  }

  get endpoint(): string {
    return `127.0.0.1:${this.#port}`;
  }

  async connect(): Promise<ServerDescriptor[]> {
    await Promise.all(this.#upstreams.map((upstream) => upstream.connect()));
    return this.describe();
  }

  describe(): ServerDescriptor[] {
    const bridge = createRequire(import.meta.url).resolve("#tool-bridge");
    const limitMs = this.#options.manifest.settings.timeouts.request + CALL_LIMIT_MS;
    return this.#upstreams.map(({ server: { name }, tools }) => ({
      name,
      transport: "stdio",
      command: process.execPath,
      args: [bridge, this.#pass, name],
      env: {},
      gateway: { tools: tools.map((tool) => tool.name), limitMs },
    }));
  }

  async close(): Promise<void> {
    this.grant.revoke();
    this.#listener.close();
    for (const socket of this.#sockets) socket.destroy();
    await this.#calls.settled();
    await Promise.all(this.#upstreams.map((upstream) => upstream.close()));
  }

  get #pass(): string {
    return join(this.#options.scratch, "tool-grant");
  }

  get #port(): number {
    return (this.#listener.address() as AddressInfo).port;
  }

  /** Any program on the machine can connect, so nothing is parsed, said or journaled until the grant is shown. */
  #admit(socket: Socket): void {
    this.#sockets.add(socket);
    socket.on("error", ignore("the agent may hang up")).once("close", () => this.#sockets.delete(socket));
    socket.setTimeout(GREETING_MS, () => socket.destroy());
    let received = Buffer.alloc(0);
    const greet = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      const end = received.indexOf("\n");
      if (end < 0 && received.length < MAX_GREETING_BYTES) return;
      socket.off("data", greet).pause().setTimeout(0);
      const [secret = "", name] = received.toString("latin1", 0, Math.max(0, end)).split(" ");
      const upstream = this.#upstreams.find(({ server }) => server.name === name);
      if (!upstream || !this.grant.matches(secret) || this.grant.revoked.aborted) return void socket.destroy();
      socket.unshift(received.subarray(end + 1));
      serveAgent(socket, upstream, this.#calls);
    };
    socket.on("data", greet);
  }
}
