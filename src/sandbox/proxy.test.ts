import { once } from "node:events";
import * as http from "node:http";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import type { Verdict } from "./gate.ts";
import { ProxyServer } from "./proxy.ts";

const LOOPBACK: Verdict = { refusal: null, addresses: ["127.0.0.1"] };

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

async function openProxy(verdict: Verdict, env = {}) {
  const proxy = new ProxyServer(async () => verdict, env);
  onTestFinished(() => proxy.close());
  const port = await listen(createServer({ allowHalfOpen: true }, (socket) => proxy.serve(socket)));
  return {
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
