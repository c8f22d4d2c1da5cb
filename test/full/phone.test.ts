import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer, get } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { startBoard } from "../support/board.ts";
import { freePort } from "../support/devices.ts";
import { git, writeFiles } from "../support/scratch.ts";
import { createWorld } from "../support/world.ts";
import { button, expectAccessible, shows, useBrowser } from "./support/browser.ts";
import { certificates } from "./support/certificates.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

const open = useBrowser();
requireSandbox();

const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true, ignoreHTTPSErrors: true };

/** The user's own TLS proxy. Like nginx as it comes, it sends the board's loopback address as `Host`. */
async function startProxy() {
  const port = await freePort();
  const listen = `127.0.0.1:${port}`;
  const streams = new Set<() => void>();
  const { cert, key } = certificates();
  const server = createServer({ cert, key }, (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const passed = request(`http://${listen}${path}`, { method, headers: { ...headers, host: listen } }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers);
      pipeline(reply, outgoing, () => {});
      if (path.startsWith("/api/changes")) streams.add(() => reply.unpipe(outgoing));
    });
    pipeline(incoming, passed, () => {});
    passed.on("error", () => outgoing.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `https://localhost:${(server.address() as AddressInfo).port}`;
  /** The open streams carry nothing more and do not close, as after a phone's sleep. */
  const deadenStreams = () => {
    for (const deaden of streams) deaden();
  };
  return { board: { url, listen }, deadenStreams };
}

/** Nothing may need sideways scrolling. `BELAY_TEST_SHOTS` names a folder for screenshots. */
async function expectFits(page: Page, name: string) {
  const folder = process.env.BELAY_TEST_SHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
  expect([name, await page.evaluate("document.documentElement.scrollWidth")]).toEqual([
    name,
    page.viewportSize().width,
  ]);
}

const setHidden = (page: Page, hidden: boolean) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

const script = {
  turn: async (agent, prompt) => {
    if (agent.count("session/prompt") === 1) {
      await agent.say("The test fails because `parse` reads the date in local time. I will run it first.");
      await agent.ask({ title: "Run the tests", kind: "execute", rawInput: { command: "npm test -- dates.test.js" } });
    }
    agent.write("dates.js", `// ${prompt}\nexport const parse = (text) => new Date(text + "T00:00:00Z");\n`);
    await agent.say(`Done: ${prompt}`);
  },
};

test("a phone pairs, decides, follows up, reads the diff, merges and is revoked", async () => {
  const proxy = await startProxy();
  const files = { "dates.js": "export const parse = (text) => new Date(text);\n" };
  const world = createConfinedWorld({ script, files, settings: { board: proxy.board, approvals: "ask" } });
  git(world.repository, "config", "user.name", "Test");
  git(world.repository, "config", "user.email", "test@example.com");
  const [board, { id }] = await Promise.all([
    startBoard(world),
    world.json("run", "Fix the flaky date test", "--check", "true", "--detach"),
  ]);

  const desk = await open(board.url.replace("/#", "/devices#"));
  await button(desk, "Pair a device…").click();
  await button(desk, "Show the code").click();
  await desk.getByRole("img", { name: "QR code" }).waitFor();
  await expectFits(desk, "desk-pairing");
  const link = await desk.getByText("#pair=").innerText();
  const phone = await open(link, PHONE);
  phone.setDefaultTimeout(30_000);
  expect(phone.url()).toBe(`${proxy.board.url}/`);
  await button(desk, "Revoke phone").waitFor();
  await expectFits(desk, "desk-devices");
  await expectFits(phone, "board");
  expect(await phone.getByRole("link", { name: "Devices" }).count()).toBe(0);

  await phone.goto(`${proxy.board.url}/inbox/${(await world.pendingRequest()).id}`);
  await button(phone, "Approve").tap({ trial: true });
  await expectFits(phone, "inbox");
  expect(await button(phone, /Always allow/).count()).toBe(0);
  await phone.getByRole("link", { name: "Fix the flaky date test", exact: true }).tap();
  await phone.getByLabel("Follow-up").waitFor();
  await button(phone, "Approve").tap({ trial: true });
  await expectFits(phone, "conversation-request");
  await button(phone, "Approve").tap();
  await shows(phone, "Done: Fix the flaky date test");
  await phone.getByLabel("Follow-up").fill("Say that it is UTC");
  await button(phone, /^(Send|Queue)$/).tap();
  await shows(phone, "Done: Say that it is UTC");
  await world.belay("wait", id);
  await button(phone, "Merge…").waitFor();
  await expectFits(phone, "conversation");
  await button(phone, "More actions").tap();
  await phone.getByRole("menuitem", { name: "Fork…" }).waitFor();
  await expectFits(phone, "menu");
  expect(await phone.getByRole("menuitem", { name: /Remove|Step in/ }).count()).toBe(0);
  await phone.keyboard.press("Escape");

  await phone.getByRole("link", { name: /^Changes/ }).tap();
  await shows(phone, "// Say that it is UTC");
  await expectFits(phone, "diff");
  await phone.locator("[data-column-number]").last().tap();
  await expectFits(phone, "diff-line");
  await button(phone, "Comment on this line").tap();
  await button(phone, "Discard").waitFor({ timeout: 10_000 });
  await expectFits(phone, "diff-comment");
  await button(phone, "Discard").tap();
  await button(phone, "Merge…").tap();
  await phone.getByRole("dialog", { name: "Merge" }).getByText("1 file").waitFor();
  await expectFits(phone, "merge");
  expect(await phone.getByLabel("Run the hooks").count()).toBe(0);
  await button(phone, "Merge").tap();
  await phone.getByRole("dialog", { name: "Merge" }).waitFor({ state: "detached" });
  await world.belay("wait", id);
  expect(readFileSync(join(world.repository, "dates.js"), "utf8")).toContain("Say that it is UTC");
  expect(JSON.stringify(await world.events(id))).toContain('{"kind":"device","name":"phone"}');

  await button(desk, "Revoke phone").click();
  await shows(phone, "This device is not paired");
  await phone.goto(link);
  await shows(phone, "That code has expired, or was used already.");
  await expectFits(phone, "revoked");
}, 240_000);

test("a phone catches up after a sleep, and is told why it cannot drive a task that is not confined", async () => {
  const proxy = await startProxy();
  const world = createWorld(script, { settings: { board: proxy.board } });
  const [, { id }] = await Promise.all([startBoard(world), world.detach()]);
  const phone = await open((await world.json("pair")).url.replace("/#", `/tasks/${id}#`), PHONE);
  await button(phone, "Approve").and(phone.locator(":disabled")).waitFor();
  await shows(phone, "This task is not confined");
  await expectFits(phone, "unconfined");
  await expectAccessible(phone);

  await setHidden(phone, true);
  proxy.deadenStreams();
  await world.belay("approve", (await world.pendingRequest()).id);
  await world.belay("wait", id);
  await setHidden(phone, false);
  // Sooner than the page would notice the silence by itself.
  await button(phone, "Approve").waitFor({ state: "detached", timeout: 20_000 });
  await shows(phone, "Done: do the work");
  expect(await phone.getByLabel("Follow-up").or(button(phone, "Merge…")).count()).toBe(0);
});

test("the board serves devices with a certificate of its own", async () => {
  const port = await freePort();
  const { authority, cert, key } = certificates();
  const board = { url: `https://localhost:${port}`, listen: `127.0.0.1:${port}`, certificate: "c.pem", key: "k.pem" };
  const world = createWorld({}, { settings: { board } });
  writeFiles(world.home, { "c.pem": cert, "k.pem": key });
  await startBoard(world);
  const trusting = { host: "127.0.0.1", port, ca: authority, servername: "belay.company.example" };
  expect((await once(get(trusting), "response"))[0].resume().statusCode).toBe(200);
  await expect(fetch(`http://${board.listen}/`)).rejects.toThrow();

  const reader = await open((await world.json("pair", "--read-only")).url.replace("/#", "/inbox#"), PHONE);
  await shows(reader, "Nothing needs you");
  expect(await reader.getByRole("link", { name: "New task" }).count()).toBe(0);
});

test("ten tabs on screen follow ten tasks over one stream", async () => {
  const speaks = {
    turn: async (agent, prompt) => {
      await agent.say(`Heard ${prompt}.`);
    },
  };
  const world = createWorld(speaks);
  const board = await startBoard(world);
  const ids: string[] = [];
  for (let number = 0; number < 10; number++) {
    const task = { repository: world.repository, prompt: `number ${number}`, backlog: true };
    ids.push((await board.api("POST /tasks", task)).body.id);
  }
  const context = (await open(board.url)).context();
  const streams = new Set();
  context.on("request", (sent) => /\/api\/(changes|events)/.test(sent.url()) && streams.add(sent));
  context.on("requestfailed", (sent) => streams.delete(sent));
  const tabs: Page[] = [];
  for (const id of ids) {
    const tab = await context.newPage();
    await tab.goto(`${board.origin}/tasks/${id}`);
    await button(tab, "Start").waitFor();
    tabs.push(tab);
  }
  expect(await Promise.all(tabs.map((tab) => tab.evaluate("document.hidden")))).toEqual(ids.map(() => false));
  await expect.poll(() => streams.size, { timeout: 10_000 }).toBe(1);

  for (const [number, id] of ids.entries()) {
    await board.api(`POST /tasks/${id}/start`);
    await shows(tabs[number], `Heard number ${number}`);
  }
  expect(streams.size).toBe(1);
}, 240_000);
