import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import { ignore } from "../diagnostics/log.ts";
import { variablesIn } from "../environment/table.ts";
import type { SandboxPolicy } from "../model/sandbox.ts";
import type { Gate } from "./gate.ts";
import { FIRST_USER_PORT, isLoopback, parseHost, type Target } from "./hosts.ts";
import { listeningPorts } from "./listening.ts";
import type { Brief } from "./messages.ts";
import { ownProxies } from "./own-proxy.ts";
import { ProxyServer } from "./proxy.ts";

const PROXY_VARIABLES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
/** The user's own proxy, and the hosts that go around it, have no route in a sandbox. */
const JAVA_ROUTE = /(?<!\S)-D(https?\.|socks)(proxyHost|proxyPort|nonProxyHosts)=\S*/gi;
const INSIDE = "localhost,127.0.0.1,::1";

/** The loopback ports that lead out of one sandbox: the proxy's, and each that is allowed. */
export class Exits {
  readonly #proxy: ProxyServer;
  readonly #gate: Gate;
  #forwarded: Target[];
  readonly #servers: Server[] = [];
  #port = 0;
  #closedPort = 0;
  /** Where the loopback is shared: the ports of this machine's services that are not allowed. */
  closedPorts: number[] = [];

  constructor(policy: SandboxPolicy, gate: Gate) {
    this.#gate = gate;
    const upstream = { ...process.env, ...ownProxies(policy.paths) };
    this.#proxy = new ProxyServer((target) => gate.admit(target, policy), upstream);
    this.#forwarded = [...policy.allowHosts, ...policy.endpoints].flatMap((entry) => {
      const { name = "", port } = parseHost(entry) ?? {};
      return isLoopback(name) && port ? { name, port } : [];
    });
  }

  /** With `ownLoopback`, the sockets come from inside, through `adopt`. */
  async open(ownLoopback: boolean): Promise<void> {
    const [unreachable, proxy] = await Promise.all([listen(), listen()]);
    this.#servers.push(unreachable.on("connection", (socket) => socket.destroy()));
    this.#closedPort = (unreachable.address() as AddressInfo).port;
    // A number that is free out here is none of the forwarded ones.
    this.#port = (proxy.address() as AddressInfo).port;
    if (ownLoopback) return void proxy.close();
    this.adopt(this.#port, proxy);
    // On a shared loopback an allowed port is reached directly, so the gate gets no later say.
    const boards = await Promise.all(this.#forwarded.map(({ port }) => this.#gate.isBoard(port)));
    this.#forwarded = this.#forwarded.filter((_, position) => !boards[position]);
    const inUse = new Set(await listeningPorts());
    this.closedPorts = [...inUse].filter((port) => !this.#ports.includes(port));
  }

  get #ports(): number[] {
    return [...new Set([this.#port, ...this.#forwarded.map(({ port }) => port)])];
  }

  brief(ownLoopback: boolean): Brief["network"] {
    return {
      listen: ownLoopback ? this.#ports.filter((port) => port >= FIRST_USER_PORT) : [],
      proxy: this.#port,
      closed: this.#closedPort,
    };
  }

  /** `env` is what the program would get otherwise. */
  variables(env: Record<string, string>): Record<string, string> {
    const address = `http://127.0.0.1:${this.#port}`;
    const entries = [...PROXY_VARIABLES.map((name) => [name, address]), ["NO_PROXY", INSIDE]] as [string, string][];
    // Java reads none of those.
    const java = ["http", "https"].map(
      (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${this.#port}`,
    );
    const options = Object.fromEntries(
      variablesIn(env, ["options"]).map(({ name, value }) => [name, value.replace(JAVA_ROUTE, "")]),
    );
    return {
      ...Object.fromEntries(
        entries.flatMap(([name, value]) => [
          [name, value],
          [name.toLowerCase(), value],
        ]),
      ),
      ...options,
      ...Object.fromEntries(
        ["MAVEN_OPTS", "GRADLE_OPTS"].map((name) => [name, [options[name] ?? "", ...java].join(" ").trim()]),
      ),
      YARN_HTTP_PROXY: address,
      YARN_HTTPS_PROXY: address,
      NODE_USE_ENV_PROXY: "1",
    };
  }

  adopt(port: number, server: Server): void {
    const target = port === this.#port ? undefined : this.#forwarded.find((each) => each.port === port);
    this.#servers.push(Object.assign(server, { allowHalfOpen: true, noDelay: true }));
    server
      .on("error", ignore("either side may hang up"))
      .on("connection", (socket) => (target ? this.#proxy.forward(socket, target) : this.#proxy.serve(socket)));
  }

  close(): void {
    for (const server of this.#servers) server.close();
    this.#proxy.close();
  }
}

async function listen(): Promise<Server> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}
