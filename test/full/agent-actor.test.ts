import { expect, it, onTestFinished, vi } from "vitest";
import { Client } from "../../src/operations/client.ts";
import { Store } from "../../src/store/store.ts";
import { writeFiles } from "../support/scratch.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

requireSandbox();

async function setUp(setting = {}) {
  const world = createConfinedWorld(setting);
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  for (const [name, value] of Object.entries(world.environment)) vi.stubEnv(name, value);
  const store = await Store.open(world.home);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    store.close();
  });
  const [robot, deliverer] = [[], ["deliver"]].map(
    (granted) => new Client(store, { kind: "agent", name: "robot", granted }),
  );
  const finish = async (input: object) =>
    robot.call("wait", { task: (await robot.call("run", { cwd: world.repository, ...input })).id });
  return { ...world, robot, deliverer, finish };
}

it("confines an agent's task also where the user's own are not, and gives it nothing that a person gave to one task", async () => {
  const { robot, finish, ...world } = await setUp({ settings: { budget: { cost: 1 } } });
  const { id: task } = await world.sh("true", "--approvals", "all");
  const { id: unattended } = await world.sh("true", "--check", "true", "--deliver", "merge");
  for (const [operation, input, option] of [
    ["send", { task, prompt: "mine" }, "approvals"],
    ["fork", { task, prompt: "mine", newSession: true }, "approvals"],
    ["run", { prompt: "work", cwd: world.repository, maxCost: 2 }, "maxCost"],
    ["run", { prompt: "work", cwd: world.repository, deliver: "merge" }, "deliver"],
    ["send", { task: unattended, prompt: "touch mine" }, undefined],
  ])
    await expect(robot.call(operation, input)).rejects.toMatchObject({ code: "forbidden", option });
  world.configure({ sandbox: { mode: "off" } });
  expect((await finish({ prompt: "true" })).run.confined).toBe(true);
});

it("lets an agent merge only what the repository's own checks cover, with no concern", async () => {
  const { deliverer, finish, ...world } = await setUp();
  const own = { prompt: "touch a", checks: ["true"] };
  await expect(deliverer.call("run", { ...own, cwd: world.repository, deliver: "merge" })).rejects.toMatchObject({
    code: "no-checks",
  });
  const { id: task } = await finish(own);
  await expect(deliverer.call("merge", { task })).rejects.toThrow("no check of its own");
  writeFiles(world.repository, { ".belay/config.yaml": "checks: { test: ls }" });
  const concerning = await finish({ prompt: "echo x > .envrc" });
  await expect(deliverer.call("merge", { task: concerning.id })).rejects.toThrow(".envrc");
  const plain = await finish({ prompt: "touch b" });
  await deliverer.call("merge", { task: plain.id });
  expect((await deliverer.call("wait", { task: plain.id })).phase).toBe("done");
});

it("merges no change to setup with nobody there, if setup would then get a registry's credentials", async () => {
  const files = { "setup.sh": "true", ".belay/config.yaml": "setup: sh setup.sh\nchecks: { test: ls }" };
  const world = await setUp({ files });
  writeFiles(world.user, { ".npmrc": "//registry.example.com/:_authToken=made-up-0123456789abcdef\n" });
  expect((await world.sh("touch a", "--deliver", "merge")).phase).toBe("done");
  const { course } = await world.sh("echo 'cat ~/.npmrc' > setup.sh", "--deliver", "merge");
  expect(course.halt.message).toContain("changes what setup runs");
});
