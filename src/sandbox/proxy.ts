import { once } from "node:events";
import * as http from "node:http";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { ignore } from "../diagnostics/log.ts";
import { toProblem } from "../model/error.ts";
import { splice } from "../process/splice.ts";
import { hintFor, type Ruling } from "./gate.ts";
import { formatTarget, parseHost, type Target } from "./hosts.ts";
import { upstreamFor } from "./upstream.ts";

type Admit = (target: Target) => Promise<Ruling>;

const HOP_HEADERS = ["proxy-authorization", "proxy-connection", "connection", "keep-alive"];

/** A sandbox's only way out: an HTTP proxy, and ports that are passed on as plain TCP. It listens on nothing itself. */
export class ProxyServer {
  readonly #admit: Admit;
  readonly #env: NodeJS.ProcessEnv;
  readonly #server = http.createServer({ requestTimeout: 0 });
  readonly #open = new Set<Duplex>();

  /** `env` names the upstream proxy. */
  constructor(admit: Admit, env: NodeJS.ProcessEnv) {
    this.#admit = admit;
    this.#env = env;
    this.#server.on("request", (request, response) => {
      this.#request(request, response).catch((error: unknown) => {
        const { status, text } = explain(error);
        if (response.headersSent) response.destroy();
        else response.writeHead(status, { "content-type": "text/plain" }).end(text);
      });
    });
    this.#server.on("connect", (request, client, head) => {
      this.#tunnel(request.url ?? "", client, head).catch((error: unknown) => {
        const { status, text } = explain(error);
        client.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\ncontent-type: text/plain\r\n\r\n${text}`);
      });
    });
  }

  serve(client: Socket): void {
    this.#server.emit("connection", this.#track(client));
  }

  forward(client: Socket, target: Target): void {
    this.#track(client);
    this.#route(target, "https")
      .then(({ lookup }) => this.#dial(target, lookup))
      .then((server) => splice(client, server))
      .catch(() => client.destroy());
  }

  close(): void {
    for (const socket of this.#open) socket.destroy();
  }

  async #tunnel(authority: string, client: Duplex, head: Buffer): Promise<void> {
    const { name, port } = parseHost(authority) ?? {};
    if (!name || !port) throw new Refusal(400, "CONNECT needs a host and a port.");
    const target = { name, port };
    const { upstream, lookup } = await this.#route(target, "https");
    const server = upstream ? await this.#tunnelThrough(upstream, target) : await this.#dial(target, lookup);
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    server.write(head);
    splice(client, server);
  }

  async #tunnelThrough(upstream: URL, target: Target): Promise<Duplex> {
    const path = formatTarget(target);
    const request = await requestOf(upstream, { method: "CONNECT", path, headers: { host: path } });
    const [{ statusCode }, socket, head] = (await once(request.end(), "connect")) as [
      http.IncomingMessage,
      Socket,
      Buffer,
    ];
    this.#track(socket).unshift(head);
    if (statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`the upstream proxy answered ${statusCode}`);
  }

  async #request(incoming: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    // The probe's way to see that the proxy answers.
    if (incoming.method === "OPTIONS" && incoming.url === "*") return void response.writeHead(204).end();
    const url = URL.canParse(incoming.url ?? "") ? new URL(incoming.url ?? "") : undefined;
    const name = url?.protocol === "http:" && parseHost(url.host)?.name;
    if (!url || !name) throw new Refusal(400, "A request needs a whole http: address. Use CONNECT for any other.");
    const target = { name, port: Number(url.port || 80) };
    // Node would dial port 80 instead, which is not the one that was judged.
    if (target.port === 0) throw new Refusal(400, "There is no port 0.");
    const { upstream, lookup } = await this.#route(target, "http");
    const passed = Object.entries(incoming.headers).filter(([header]) => !HOP_HEADERS.includes(header));
    const options = { method: incoming.method, headers: { ...Object.fromEntries(passed), host: url.host } };
    const path = url.pathname + url.search;
    const outgoing = upstream
      ? await requestOf(upstream, { ...options, path: url.origin + path })
      : http.request({ ...options, host: name, port: target.port, path, lookup, agent: false });
    response.once("close", () => outgoing.destroy());
    incoming.pipe(outgoing.on("error", ignore("the wait for the reply fails too")));
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
      outgoing.once("response", resolve).once("error", reject);
      // A server that switches protocols unasked causes neither of those.
      outgoing.once("close", () => reject(new Error("the server sent no HTTP reply")));
    });
    const headers = Object.entries(reply.headers).filter(([header]) => !HOP_HEADERS.includes(header));
    response.writeHead(reply.statusCode ?? 502, Object.fromEntries(headers)).flushHeaders();
    pipeline(reply, response, ignore("either side may hang up"));
  }

  async #route(
    target: Target,
    scheme: "http" | "https",
  ): Promise<{ upstream: URL | undefined; lookup: LookupFunction }> {
    const verdict = await this.#admit(target);
    const host = formatTarget(target);
    if (verdict.refusal !== null)
      throw new Refusal(
        403,
        `Belay's sandbox blocked ${host}: ${verdict.refusal}. For the user: ${hintFor(verdict.refusal)}`,
      );
    const upstream = upstreamFor(target, scheme, this.#env);
    const found = verdict.addresses.map((address) => ({ address, family: isIP(address) }));
    const [first] = found;
    // Behind a proxy, names often resolve only there.
    if (!first && !upstream) throw new Error(`${target.name} has no address`);
    // Looking the name up again could give another address than the one that was judged.
    const lookup: LookupFunction = (_, { all }, done) =>
      setImmediate(() => (all ? done(null, found) : done(null, first?.address ?? "", first?.family)));
    return { upstream, lookup };
  }

  async #dial({ name, port }: Target, lookup: LookupFunction): Promise<Socket> {
    const socket = this.#track(connect({ host: name, port, lookup, allowHalfOpen: true, noDelay: true }));
    await once(socket, "connect");
    return socket;
  }

  #track<Stream extends Duplex>(socket: Stream): Stream {
    this.#open.add(socket);
    return socket.on("error", ignore("either side may hang up")).once("close", () => this.#open.delete(socket));
  }
}

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

function explain(error: unknown): { status: number; text: string } {
  if (error instanceof Refusal) return { status: error.status, text: `${error.message}\n` };
  return { status: 502, text: `Belay's proxy could not connect: ${toProblem(error).message}\n` };
}

/** The upstream's credentials are added here, so they never enter the sandbox. */
async function requestOf(upstream: URL, options: http.RequestOptions): Promise<http.ClientRequest> {
  const { request } = upstream.protocol === "https:" ? await import("node:https") : http;
  const credentials = Buffer.from(decodeURIComponent(`${upstream.username}:${upstream.password}`)).toString("base64");
  const headers = { ...options.headers, ...(upstream.username && { "proxy-authorization": `Basic ${credentials}` }) };
  const host = parseHost(upstream.host)?.name ?? "";
  return request({ ...options, host, servername: isIP(host) ? "" : host, port: upstream.port, headers, agent: false });
}
