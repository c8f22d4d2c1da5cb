import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { filesHolding, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const SECRET = "plum-orchard-wheelbarrow";
const setting = { env: { FAKE_API_KEY: SECRET }, passed: ["FAKE_API_KEY"] };

function recordsOf(world, id: string) {
  const folder = join(world.home, "logs");
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => name.startsWith(`${id}-`))
    .flatMap((name) => readFileSync(join(folder, name), "utf8").trim().split("\n"))
    .map((line) => JSON.parse(line));
}

it("keeps the stack of an error in a run, reports it without anything of the user's, and removes it with the task", async () => {
  const world = createWorld({ turn: (agent) => agent.gate("go").then(() => agent.write("a.txt", "a")) }, setting);
  const { id } = await world.json("run", `private words ${SECRET}`, "--detach");
  await world.noted("at go");
  expect(recordsOf(world, id)).toEqual([]);
  // Belay can then no longer look at the worktree.
  const objects = join(world.home, "tasks", id);
  rmSync(objects, { recursive: true });
  writeFiles(objects, { git: "" });
  world.openGate("go");
  await world.belay("wait", id);
  expect(recordsOf(world, id)).toContainEqual(
    expect.objectContaining({
      errors: expect.arrayContaining([
        expect.objectContaining({ stack: expect.arrayContaining([expect.stringContaining("supervisor.cjs")]) }),
      ]),
    }),
  );

  const file = join(world.root, "report.json");
  await world.belay("doctor", "--report", file);
  const report = readFileSync(file, "utf8");
  expect(JSON.parse(report)).toMatchObject({
    node: process.version,
    findings: expect.arrayContaining([expect.objectContaining({ name: "git", status: "ok" })]),
  });
  expect(report).toContain("supervisor.cjs");
  for (const personal of [world.root, process.cwd(), "private words", SECRET]) expect(report).not.toContain(personal);

  await world.belay("rm", id);
  expect(recordsOf(world, id)).toEqual([]);
});

it("traces Git and the protocol under BELAY_DEBUG=1, without a secret or a message's text", async () => {
  const world = createWorld({ turn: (agent) => void agent.say("private words") }, setting);
  const debug = (...args: string[]) => world.start([...args, "--json"], { env: { BELAY_DEBUG: "1" } }).done;
  const { json, stderr } = await debug("run", "work");
  expect(stderr).toMatch(/^debug: git .*rev-parse/m);
  const traces = recordsOf(world, json.id).map(({ trace }) => trace);
  expect(traces).toEqual(
    expect.arrayContaining([/^git /, /session\/prompt/].map((line) => expect.stringMatching(line))),
  );
  expect(traces.join()).not.toContain("private words");

  const refused = await debug("run", "work", "--base", SECRET);
  expect(refused.stderr).toMatch(/^debug: git .*\[redacted]/m);
  expect(refused.stdout + refused.stderr).not.toContain("orchard");
  expect(filesHolding(world.home, "orchard")).toEqual([]);
});
