import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { calling, withTracker } from "../support/tool-world.ts";
import { createWorld } from "../support/world.ts";
import { certificates } from "./support/certificates.ts";
import { serve } from "./support/confined-world.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";

requirePrerequisite(whyMissing("openssl"));

/** A proxy behind which every host is the server at `origin`. It also is that server itself, at `direct`. */
async function startProxy(origin: string) {
  const asked: string[] = [];
  const pass = (incoming: IncomingMessage, response: ServerResponse) => {
    const { method, headers, url = "" } = incoming;
    if (url.startsWith("http:")) asked.push(`${new URL(url).origin} ${headers["proxy-authorization"]}`);
    const passed = request(origin + url.replace(/^http:\/\/[^/]+/, ""), { method, headers }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      reply.pipe(response);
    });
    incoming.pipe(passed.on("error", () => response.destroy()));
  };
  const sites = https.createServer(certificates(), pass);
  const proxy = createServer(pass).on("connect", ({ url, headers }, socket) => {
    asked.push(`${url} ${headers["proxy-authorization"]}`);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    sites.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.2"), "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  const host = `127.0.0.2:${(proxy.address() as AddressInfo).port}`;
  return { url: `http://me:p%40ss@${host}`, direct: `http://${host}`, asked: () => [...new Set(asked)] };
}

const LOGIN = `Basic ${btoa("me:p@ss")}`;

async function behindProxy() {
  const world = await withTracker(calling, { transport: "http", data: [["read_issue", "quince"]] });
  const proxy = await startProxy(await world.tracker.listen());
  writeFiles(world.user, { "ca/0a0a0a0a.0": certificates().authority });
  return { ...world, proxy, folder: join(world.user, "ca"), file: join(world.user, "ca/0a0a0a0a.0") };
}

describe("a remote tool server", () => {
  it.for([
    { variable: "HTTPS_PROXY", trust: "NODE_EXTRA_CA_CERTS", path: "mcp" },
    { variable: "https_proxy", trust: "SSL_CERT_FILE", path: "sse" },
    { variable: "ALL_PROXY", trust: "SSL_CERT_DIR", path: "mcp" },
  ])("is reached through $variable and trusted by $trust", async ({ variable, trust, path }) => {
    const world = await behindProxy();
    world.setServer({ url: `https://tools.company.example/${path}`, transport: path === "sse" ? "sse" : "http" });
    Object.assign(world.environment, {
      [variable]: world.proxy.url,
      [trust]: trust.endsWith("DIR") ? world.folder : world.file,
    });
    expect({ code: (await world.run()).code, calls: world.tracker.calls(), asked: world.proxy.asked() }).toEqual({
      code: 0,
      calls: ["read_issue"],
      asked: [`tools.company.example:443 ${LOGIN}`],
    });
  });

  it("is refused if nothing vouches for its certificate", async () => {
    const world = await behindProxy();
    world.setServer({ url: "https://tools.company.example/mcp" });
    Object.assign(world.environment, { HTTPS_PROXY: world.proxy.url });
    expect((await world.run()).json.run.error).toMatchObject({
      code: "tool-server-failed",
      message: expect.stringMatching(/certificate|SIGNATURE/),
    });
  });

  it.for([false, true])("goes around HTTP_PROXY if NO_PROXY lists it (%s)", async (listed) => {
    const world = await behindProxy();
    world.setServer({ url: `${world.proxy.direct}/mcp` });
    Object.assign(world.environment, { HTTP_PROXY: world.proxy.url, NO_PROXY: listed ? "127.0.0.2" : "other.test" });
    expect({ code: (await world.run()).code, asked: world.proxy.asked() }).toEqual({
      code: 0,
      asked: listed ? [] : [`${world.proxy.direct} ${LOGIN}`],
    });
  });
});

it("takes a worker to its board and to Temporal through the proxy", async () => {
  const welcome = { board: "a", namespace: "default", leaseMs: 60_000, name: "worker", finished: [] };
  const board = await serve((_, response) => response.end(JSON.stringify(welcome)));
  const proxy = await startProxy(board.url);
  const world = createWorld({}, { env: { HTTPS_PROXY: proxy.url, BELAY_WORKER_TOKEN: "token" } });
  writeFiles(world.user, { "ca.pem": certificates().authority });
  const args = ["worker", "--board", "https://board.company.example", "--temporal", "temporal.company.example:7233"];
  const { stderr } = await world.start(args, { env: { SSL_CERT_FILE: join(world.user, "ca.pem") } }).done;
  expect({ greetings: board.requests.length, asked: proxy.asked() }, stderr).toEqual({
    greetings: 1,
    asked: [`board.company.example:443 ${LOGIN}`, `temporal.company.example:7233 ${LOGIN}`],
  });
});
