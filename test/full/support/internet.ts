import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { nodeBin } from "./agents.ts";
import { certificates, DOMAINS } from "./certificates.ts";

export const PROXY_PORT = 3128;
export const PROXY_PASSWORD = "made-up-proxy-password";
export const PROXY_URL = `http://dev:${PROXY_PASSWORD}@127.0.0.1:${PROXY_PORT}`;

interface Call {
  /** The host and the path. */
  address: string;
  /** The key or token that came with it. */
  credential: string | undefined;
  body: string;
}

/** Answers the calls that are meant for it. */
export type Service = (call: Call) => { status?: number; body: object | Buffer } | undefined;

/**
 * A company's proxy, which wants a password and opens TLS with a private CA. It forwards nothing: `services` play the
 * sites behind it, and the model server gets all that they leave.
 */
export async function startInternet(modelSocketPath: string, services: Service[]) {
  const calls: Call[] = [];

  async function answer(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const { "content-encoding": encoding, "content-length": _, ...headers } = request.headers;
    const sent = await buffer(request);
    const call = {
      address: `${headers.host}${request.url.split("?")[0]}`,
      credential: [headers.authorization?.replace(/^Bearer /, ""), headers["x-api-key"], headers["x-goog-api-key"]]
        .flat()
        .find(Boolean),
      body: String(encoding === "zstd" ? unpackZstd(sent) : sent),
    };
    calls.push(call);
    const reply = services.reduce((found, service) => found ?? service(call), undefined);
    if (reply) {
      const body = Buffer.isBuffer(reply.body) ? reply.body : JSON.stringify(reply.body);
      return void response.writeHead(reply.status ?? 200, { "content-type": "application/json" }).end(body);
    }
    const passed = http.request({ socketPath: modelSocketPath, method: request.method, path: request.url, headers });
    response.once("close", () => passed.destroy());
    const [answered] = await once(passed.end(call.body), "response");
    pipeline(answered, response.writeHead(answered.statusCode, answered.headers), () => {});
  }

  const { cert, key } = certificates();
  const sites = https.createServer({ cert, key }, (request, response) => {
    answer(request, response).catch(() => response.destroy());
  });
  // Codex tries a WebSocket first, and takes this for leave to use HTTP.
  sites.on("upgrade", (_, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));

  const proxy = http.createServer((_, response) => response.writeHead(403).end());
  proxy.on("connect", ({ url, headers }, socket) => {
    socket.on("error", () => {});
    const status = tunnelStatus(url, headers["proxy-authorization"]);
    socket.write(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n\r\n`);
    if (status === 200) sites.emit("connection", socket);
    else socket.end();
  });
  const socketPath = join(scratchFolder(), "proxy.sock");
  await once(proxy.listen(socketPath), "listening");
  onTestFinished(() => void proxy.close());
  return { socketPath, calls };
}

function tunnelStatus(authority: string, authorization: string | undefined): number {
  if (authorization !== `Basic ${btoa(`dev:${PROXY_PASSWORD}`)}`) return 407;
  return DOMAINS.some((domain) => `.${authority}`.endsWith(`.${domain}:443`)) ? 200 : 403;
}

/** Node 20 has no zstd, and the agents' Node has. */
function unpackZstd(input: Buffer): Buffer {
  const script = "process.stdin.pipe(zlib.createZstdDecompress()).pipe(process.stdout)";
  return execFileSync(join(nodeBin, "node"), ["-e", script], { input, maxBuffer: 2 ** 28 });
}
