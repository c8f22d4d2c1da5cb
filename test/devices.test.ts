import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { EARLIER_TOKEN } from "../src/model/device.ts";
import { boardPorts } from "../src/store/boards.ts";
import { Store } from "../src/store/store.ts";
import { startBoard } from "./support/board.ts";
import { codeOf, freePort } from "./support/devices.ts";
import { filesHolding, until } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const ADDRESS = "https://belay.example";

/** A board with an address for devices, which the test calls as a TLS proxy would. */
async function setUp() {
  const port = await freePort();
  const world = createWorld({}, { settings: { board: { url: ADDRESS, listen: `127.0.0.1:${port}` } } });
  const board = await startBoard(world);
  const store = await Store.open(world.home);
  onTestFinished(() => store.close());

  function begin(token: string, line: string, headers: object = {}) {
    const [method, path] = line.split(" ");
    const sent = request(`http://127.0.0.1:${port}${path}`, {
      method,
      headers: { host: "belay.example", authorization: `Bearer ${token}`, ...headers },
    });
    return { sent, reply: once(sent, "response").then(([response]) => response as IncomingMessage) };
  }
  async function ask(token: string, line: string, body?: object, headers?: object) {
    const { sent, reply } = begin(token, line, headers);
    sent.end(JSON.stringify(body));
    const response = await reply;
    const read = line.includes("/api/") ? json : text;
    return { status: response.statusCode, headers: response.headers, body: await read(response) };
  }
  const redeem = (code: string) => ask(code, "POST /api/token");
  const newCode = async (...flags: string[]) => codeOf(await world.json("pair", ...flags));
  const pair = async (...flags: string[]) => (await redeem(await newCode(...flags))).body.token;
  return { world, board, store, port, begin, ask, redeem, newCode, pair };
}

it("is off until an https address is named, and never listens beyond loopback in the clear", async () => {
  const world = createWorld();
  expect((await world.json("pair")).error.code).toBe("no-address");
  for (const board of [
    { url: "http://belay.example" },
    { url: `${ADDRESS}/board` },
    { url: "https://user:word@belay.example" },
    { listen: "127.0.0.1:1" },
    { url: ADDRESS, certificate: "cert.pem" },
  ]) {
    world.configure({ board });
    expect([board, (await world.json("pair")).error?.code]).toEqual([board, "invalid-settings"]);
  }
  for (const [board, code] of [
    [{ url: ADDRESS, listen: "0.0.0.0:1" }, "tls-required"],
    [{ url: ADDRESS, certificate: "missing.pem", key: "missing.key" }, "invalid-settings"],
  ]) {
    world.configure({ board });
    const ended = await world.start(["board", "--json", "--no-open", "--port", "0"]).done;
    expect(ended).toMatchObject({ code: 2, json: { error: { code } } });
  }
});

it("pairs one device with a code, within 5 minutes, and stores neither the code nor the token", async () => {
  const { world, board, store, ask, redeem, newCode, pair } = await setUp();
  const printed = await world.belay("pair");
  expect(printed.stdout).toMatch(/█.*\nhttps:\/\/belay\.example\/#pair=belay_\w+\n$/s);

  const { body: pairing } = await board.api("POST /pairings", { name: "pixel" });
  const code = codeOf(pairing);
  expect(pairing.isServed).toBe(true);
  expect(Date.parse(pairing.expiresAt) - Date.now()).toBeLessThanOrEqual(5 * 60_000);
  expect((await ask(code, "GET /api/cards")).status).toBe(401);
  const replies = await Promise.all([1, 2, 3, 4].map(() => redeem(code)));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 401, 401, 401]);
  const { token } = replies.find(({ status }) => status === 200).body;
  expect((await ask(token, "GET /api/access")).body.actor).toEqual({ kind: "device", name: "pixel" });
  expect([code, token].flatMap((secret) => filesHolding(world.home, secret))).toEqual([]);

  const late = await newCode();
  store.run("UPDATE pairings SET expiresAt = ?", new Date(Date.now() - 1).toISOString());
  expect((await redeem(late)).status).toBe(401);

  await pair("--name", "pixel", "--read-only");
  store.run("UPDATE devices SET seenAt = '2020-01-01T00:00:00.000Z'");
  await ask(token, "GET /api/cards");
  expect((await world.json("devices")).devices).toMatchObject([
    { name: "pixel", readOnly: false, seenAt: expect.not.stringMatching(/^2020/) },
    { name: "pixel-2", readOnly: true, seenAt: expect.stringMatching(/^2020/) },
  ]);
  expect((await world.belay("devices")).stdout).toMatch(/pixel-2 +read-only/);
});

it("withdraws a code with the next, and a browser's token when it pairs again", async () => {
  const { world, ask, redeem, newCode, pair } = await setUp();
  const first = await pair();
  const [mistaken, meant] = [await newCode(), await newCode("--read-only")];
  expect((await redeem(mistaken)).status).toBe(401);
  await ask(meant, "POST /api/token", undefined, { [EARLIER_TOKEN]: first });
  expect((await world.json("devices")).devices).toMatchObject([{ name: "phone", readOnly: true }]);
});

it("lets a second board of the home start, and leaves the devices to the first", async () => {
  const { world, ask, pair } = await setUp();
  expect((await (await startBoard(world)).api("GET /cards")).status).toBe(200);
  expect((await ask(await pair(), "GET /api/cards")).status).toBe(200);
});

it("takes only devices' tokens at their address, whatever a proxy says, and only from its own pages", async () => {
  const { board, store, port, ask, pair } = await setUp();
  const token = await pair();
  const local = `127.0.0.1:${board.port}`;
  for (const headers of [
    {},
    { host: local },
    { host: local, "x-forwarded-host": local, "x-forwarded-for": "127.0.0.1" },
  ]) {
    for (const line of ["GET /api/cards", "POST /api/token"])
      expect((await ask(board.token, line, undefined, headers)).status).toBe(401);
    expect((await ask(token, "GET /api/access", undefined, headers)).body.actor.kind).toBe("device");
  }
  expect((await board.api("POST /token", {}, { authorization: `Bearer ${token}` })).status).toBe(401);

  const statusWith = async (headers: object) => (await ask(token, "GET /api/cards", undefined, headers)).status;
  expect(await statusWith({ origin: ADDRESS })).toBe(200);
  for (const headers of [
    { origin: "https://other.example" },
    { origin: "http://belay.example" },
    { host: "other.example" },
  ])
    expect([headers, await statusWith(headers)]).toEqual([headers, 403]);
  const page = await ask("", "GET /inbox");
  expect(page.status).toBe(200);
  expect(page.headers["content-security-policy"]).toMatch(/default-src 'none'.*frame-src 'none'/);
  expect(boardPorts(store)).toContain(port);
});

it("gives a device its own rights and its own idempotency keys", async () => {
  const { world, board, ask, pair } = await setUp();
  const [phone, reader] = [await pair(), await pair("--read-only")];
  for (const line of ["POST /api/pairings", "GET /api/devices", "DELETE /api/devices/phone"])
    expect([line, (await ask(phone, line)).status]).toEqual([line, 403]);

  const key = { "idempotency-key": "the same" };
  const task = { repository: world.repository, prompt: "work", backlog: true, checks: ["true"] };
  expect((await board.api("POST /tasks", task, key)).status).toBe(200);
  expect((await ask(phone, "POST /api/tasks", task, key)).status).toBe(403);
  const other = { "idempotency-key": "another" };
  const stop = `POST /api/tasks/${(await world.json("list"))[0].id}/stop`;
  expect((await ask(phone, stop, {}, other)).status).toBe(200);
  expect((await ask(reader, stop, {}, other)).status).toBe(403);
  expect((await ask(reader, "GET /api/cards")).body.cards).toMatchObject([{ isConfined: false }]);
});

it("ends a revoked device's streams and unfinished requests, and no other's", async () => {
  const { world, begin, ask, pair } = await setUp();
  const [lost, kept] = [await pair("--name", "lost"), await pair()];
  const stream = begin(lost, "GET /api/changes");
  stream.sent.end();
  const ended = text(await stream.reply);
  const slow = begin(lost, "POST /api/tasks/none/stop", { "content-length": "2" });
  slow.sent.write("{");
  await ask(lost, "GET /api/cards");

  expect(await world.json("devices", "--revoke", "lost")).toMatchObject({ name: "lost" });
  await ended;
  slow.sent.end("}");
  expect((await slow.reply).statusCode).toBe(401);
  expect((await ask(lost, "GET /api/cards")).status).toBe(401);
  expect((await ask(kept, "GET /api/cards")).status).toBe(200);
  expect((await world.json("devices", "--revoke", "lost")).error.code).toBe("unknown-device");
}, 60_000);

it("makes a guesser wait, and still lets a paired device in", async () => {
  const { board, store, ask, redeem, newCode, pair } = await setUp();
  const token = await pair();
  const code = await newCode();
  for (let repeat = 0; repeat < 12; repeat++) expect((await ask("stale", "GET /api/cards")).status).toBe(401);
  for (let guess = 1; guess < 10; guess++) expect((await redeem(`guess${guess}`)).status).toBe(401);

  const refused = await ask("one more", "GET /api/cards", undefined, { "x-forwarded-for": "127.0.0.9" });
  expect(refused).toMatchObject({ status: 429, body: { error: { code: "too-many-guesses" } } });
  expect(Number(refused.headers["retry-after"])).toBeGreaterThan(0);
  expect((await redeem(code)).status).toBe(429);
  expect(store.all("SELECT 1 FROM pairings")).toHaveLength(1);
  expect((await ask(token, "GET /api/cards")).status).toBe(200);
  expect((await board.api("GET /cards")).status).toBe(200);
});

it("links a notification to the named address, or else to a running board", async () => {
  const world = createWorld({
    turn: async (agent, prompt) => {
      if (prompt === "ask") await agent.ask({ title: "Run", kind: "execute" });
    },
  });
  const file = join(world.root, "told");
  const notify = { command: ["sh", "-c", `cat >> ${file}`] };
  const lines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []);
  const told = async (position: number) => JSON.parse(await until(() => lines()[position]));
  world.configure({ notify });
  const { id } = (await world.run()).json;
  expect((await told(0)).url).toBeNull();

  const board = await startBoard(world);
  await world.belay("send", id, "more");
  expect((await told(1)).url).toBe(`${board.origin}/tasks/${id}`);

  world.configure({ notify, board: { url: ADDRESS } });
  await world.belay("send", id, "ask", "--detach");
  const { url, request } = await told(2);
  expect(url).toBe(`${ADDRESS}/inbox/${request}`);
  await world.belay("stop", id);
});
