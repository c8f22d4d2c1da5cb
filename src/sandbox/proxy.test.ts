import { once } from "node:events";
import * as http from "node:http";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { holds, textOf } from "../../test/support/fuzz.ts";
import type { Ruling } from "./gate.ts";
import type { Target } from "./hosts.ts";
import { ProxyServer } from "./proxy.ts";

const LOOPBACK: Ruling = { refusal: null, addresses: ["127.0.0.1"] };

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** Answers only once the client has finished writing. */
const shouting = () =>
  createServer({ allowHalfOpen: true }, (socket) => {
    let heard = "";
    socket.on("data", (chunk) => (heard += chunk)).on("end", () => socket.end(heard.toUpperCase()));
  });

async function openProxy(verdict: Ruling, env = {}) {
  const judged: Target[] = [];
  const proxy = new ProxyServer(async (target) => {
    judged.push(target);
    return verdict;
  }, env);
  onTestFinished(() => proxy.close());
  const port = await listen(createServer({ allowHalfOpen: true }, (socket) => proxy.serve(socket)));
  return {
    judged,
    /** The start of the answer to these bytes, or nothing if the proxy hangs up. */
    async send(request: string) {
      const socket = connect(port, "127.0.0.1");
      socket.write(request);
      const answer = await new Promise((resolve) =>
        socket.on("data", resolve).on("error", resolve).on("close", resolve),
      );
      socket.resetAndDestroy();
      return Buffer.isBuffer(answer) ? answer.toString() : "";
    },
    tunnel: (target: string, data = "") =>
      text(connect(port, "127.0.0.1").end(`CONNECT ${target} HTTP/1.1\r\n\r\n${data}`)),
    async get(path: string, headers = {}) {
      const [response] = await once(http.get({ host: "127.0.0.1", port, path, headers, agent: false }), "response");
      return `${response.statusCode} ${await text(response)}`;
    },
  };
}

it("dials the address that was judged, and lets a client that has finished writing hear the answer", async () => {
  const port = await listen(shouting());
  expect(await (await openProxy(LOOPBACK)).tunnel(`shop.invalid:${port}`, "hello")).toMatch(/^HTTP\/1.1 200.*HELLO$/s);
});

it("passes on a plain request for the host that was judged, whatever its headers claim", async () => {
  const echo = http.createServer(({ url, headers }, response) =>
    response.end(`${headers.host}${url} ${headers["proxy-authorization"]}`),
  );
  const host = `shop.invalid:${await listen(echo)}`;
  const { get } = await openProxy(LOOPBACK);
  expect(await get(`http://${host}/a?b`, { host: "other.invalid", "proxy-authorization": "x" })).toBe(
    `200 ${host}/a?b undefined`,
  );
});

it("says why it refuses, and what it cannot make sense of", async () => {
  const { get, tunnel } = await openProxy({ refusal: "it is not on the allowlist" });
  expect(await tunnel("shop.invalid:443")).toMatch(/403.*shop.invalid:443: it is not on the allowlist/s);
  expect(await get("http://shop.invalid/")).toMatch(/^403.*sandbox.allowHosts/);
  expect([await get("/"), await get("ftp://shop.invalid/"), await tunnel("shop.invalid")]).toEqual(
    Array(3).fill(expect.stringContaining("400")),
  );
  expect(await (await openProxy({ refusal: null, addresses: [] })).get("http://shop.invalid/")).toMatch(
    /^502.*no address/,
  );
});

it("goes through an upstream proxy with its credentials", async () => {
  const seen = ({ url, headers }: http.IncomingMessage) =>
    `${url} ${atob(headers["proxy-authorization"]?.slice(6) ?? "")}`;
  const upstream = http
    .createServer((request, response) => response.end(seen(request)))
    .on("connect", (request, socket) => socket.end(`HTTP/1.1 200 OK\r\n\r\n${seen(request)}`));
  const env = { ALL_PROXY: `http://me:p%40ss@127.0.0.1:${await listen(upstream)}` };
  const { get, tunnel } = await openProxy({ refusal: null, addresses: [] }, env);
  expect(await get("http://shop.invalid/a")).toBe("200 http://shop.invalid/a me:p@ss");
  expect(await tunnel("shop.invalid:443")).toMatch(/\r\n\r\nshop.invalid:443 me:p@ss$/);
});

it("refuses any request when the gate does, and asks it only about a name and a port that can be dialled", async () => {
  // Every target is refused, so none is dialled.
  const { send, judged } = await openProxy({ refusal: "it is not on the allowlist" });
  const host = textOf(["shop.invalid", ...".@[]/\\%#", "::1", "%00"], 3).map((text) => text.replace(/[\r\n]/g, ""));
  const port = fc.constantFrom("", ":", ":0", ":00", ":80", ":443", ":65536", ":-1");
  const start = fc.constantFrom("CONNECT ", "GET http://", "POST HTTP://", "GET https://", "GET //", "GET ");
  const header = fc.constantFrom("a: b", "connection: upgrade\r\nupgrade: a", "content-length: -1", "expect: a", " ");
  const property = fc.asyncProperty(start, host, port, header, async (...[method, name, suffix, extra]) => {
    expect(await send(`${method}${name}${suffix} HTTP/1.1\r\nhost: a\r\n${extra}\r\n\r\n`)).toMatch(/^HTTP\/1.1 4/);
    for (const target of judged.splice(0)) expect(target.name !== "" && target.port > 0).toBe(true);
  });
  await holds(property, 300);
});

it("answers or hangs up, whatever a server replies", async () => {
  let reply = "";
  const origin = createServer((socket) => socket.on("error", () => {}).once("data", () => socket.end(reply, "latin1")));
  const host = `shop.invalid:${await listen(origin)}`;
  const { send } = await openProxy(LOOPBACK);
  const status = fc.constantFrom("200 OK", "000", "099", "100", "101", "204", "304", "999", "2000", "200 \0");
  const header = fc.constantFrom(
    ...["connection: upgrade\r\nupgrade: a", "content-length: 9", "content-length: -1", "transfer-encoding: chunked"],
    ...["trailer: a", "a: \x7f", "a: \xff", "__proto__: a", "set-cookie: a", "content-disposition: \xff", ": a"],
  );
  const property = fc.asyncProperty(status, fc.array(header, { maxLength: 3 }), async (code, headers) => {
    reply = [`HTTP/1.1 ${code}`, ...headers, "", "body"].join("\r\n");
    expect(await send(`GET http://${host}/ HTTP/1.1\r\nhost: a\r\n\r\n`)).toMatch(/^(HTTP\/1.1 [1-9]\d\d |$)/);
  });
  await holds(property, 150);
});
