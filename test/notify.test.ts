import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { until } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const SECRET = "plum-orchard-wheelbarrow";
const asks = {
  turn: async (agent, prompt) => {
    if (prompt === "fail") agent.fail(-32603, `bad key ${process.env.FAKE_API_KEY}`);
    if (agent.count("session/prompt") === 1)
      await agent.ask({ title: `$(touch planted) ${process.env.FAKE_API_KEY}`, kind: "execute" });
    agent.write(`${agent.count("session/prompt")}.txt`, "");
  },
};
const setting = { env: { FAKE_API_KEY: SECRET }, passed: ["FAKE_API_KEY"] };

it("tells a command and an address when a task needs a person, has finished or fails, once each and with no secret", async () => {
  const posted = [];
  const server = createServer(async (request, response) => {
    posted.push(JSON.parse(await text(request)));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const world = createWorld(asks, setting);
  const file = join(world.root, "told");
  world.configure({
    notify: { command: ["sh", "-c", `cat >> ${file}`], url: `http://127.0.0.1:${server.address().port}/topic` },
  });
  const told = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1).map(JSON.parse) : []);
  const untilTold = (count: number) => until(() => told().length === count && posted.length === count);

  const { id } = await world.detach("--fix", "1", "--check", "test -e 2.txt");
  await untilTold(1);
  await world.belay("approve", told()[0].request);
  await untilTold(2);
  await world.belay("send", id, "fail");
  await untilTold(3);

  expect(told()).toEqual(posted);
  expect(posted).toMatchObject([
    { event: "needs-you", task: { id }, text: expect.stringContaining("$(touch planted) [redacted]") },
    { event: "finished", request: null },
    { event: "failed", text: expect.stringContaining("bad key [redacted]") },
  ]);
  expect(world.prompts()).toHaveLength(3);
});

it("fails no run when it fails, and logs that without the address's path", async () => {
  const server = createServer((_, response) => response.writeHead(500).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const notify = { command: ["no-such-program"], url: `http://127.0.0.1:${server.address().port}/private-topic` };
  const world = createWorld({}, { settings: { notify } });
  expect((await world.run()).code).toBe(0);
  const file = join(world.home, "logs", "belay.log");
  const log = () => (existsSync(file) ? readFileSync(file, "utf8") : "");
  await until(() => log().includes("notifying by command") && log().includes("status 500"));
  expect(log()).not.toContain("private-topic");
});
