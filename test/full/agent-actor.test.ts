import { expect, it, onTestFinished, vi } from "vitest";
import { Client } from "../../src/operations/client.ts";
import { Store } from "../../src/store/store.ts";
import { scratchFolder, until, writeFiles } from "../support/scratch.ts";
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
  const phone = new Client(store, { kind: "device", name: "phone" });
  const finish = async (input: object) =>
    robot.call("wait", { task: (await robot.call("run", { cwd: world.repository, ...input })).id });
  return { ...world, robot, deliverer, phone, finish };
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
  writeFiles(world.repository, { ".belay/config.yaml": "checks: { ls: ls }" });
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
  const { id: task } = await world.sh("echo 'cat ~/.npmrc' > setup.sh");
  await expect(world.deliverer.call("merge", { task })).rejects.toThrow("changes what setup runs");
  const { course } = await world.sh("echo 'cat ~/.npmrc' > setup.sh", "--deliver", "merge");
  expect(course.halt.message).toContain("changes what setup runs");
});

it("lets no agent go past a plan, or replace a person's first prompt", async () => {
  const { robot, ...world } = await setUp();
  const { id: planned } = await world.sh("echo the plan", "--plan", "--detach");
  await world.pendingRequest();
  await robot.call("stop", { task: planned });
  const { id: waiting } = await world.sh("touch mine", "--backlog");
  for (const [input, option] of [
    [{ task: planned }, "plan"],
    [{ task: waiting, newSession: true }, "newSession"],
  ])
    await expect(robot.call("send", { prompt: "touch a", ...input })).rejects.toMatchObject({
      code: "forbidden",
      option,
    });
});

it("shows a device's discussion none of the user's uncommitted work", async () => {
  const { phone, ...world } = await setUp({
    files: { "notes.txt": "committed" },
    script: { turn: (agent) => agent.say(process.getBuiltinModule("fs").readFileSync("notes.txt", "utf8")) },
  });
  await world.sh("first");
  writeFiles(world.repository, { "notes.txt": "uncommitted" });
  const { id: discussion } = await phone.call("discuss", { prompt: "what is there?", cwd: world.repository });
  const { messages } = await until(async () => {
    const shown = await phone.call("showDiscussion", { discussion });
    return !shown.busy && shown;
  });
  expect(messages.at(-1).text).toBe("committed");
});

it("lets no device pick an option that the agent would remember", async () => {
  const options = [{ optionId: "ever", name: "Always", kind: "allow_always" }];
  const script = { turn: (agent) => agent.ask({ title: "Run", kind: "execute" }, agent.data) };
  const { phone, ...world } = await setUp({ script, data: options });
  await world.sh("ask", "--approvals", "ask", "--detach");
  const { id: request } = await world.pendingRequest();
  const decided = phone.call("decide", { request, decision: { type: "approve", option: "ever" } });
  await expect(decided).rejects.toMatchObject({ code: "forbidden", option: "option" });
});

it("hides the board's key, also in a folder that the sandbox shows", async () => {
  const folder = scratchFolder();
  writeFiles(folder, { "desk.crt": "public", "desk.key": "private" });
  const board = { url: "https://belay.example", certificate: `${folder}/desk.crt`, key: `${folder}/desk.key` };
  const world = await setUp({ sandbox: { readPaths: [folder] }, settings: { board } });
  expect((await world.sh(`cat ${folder}/* 2>/dev/null`)).run.reply).toBe("public");
});
