import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { exclusively } from "../src/store/lock.ts";
import { payloads } from "./support/cli.ts";
import { commitFiles, git, until, writeFiles } from "./support/scratch.ts";
import { openDatabase } from "./support/sqlite.mjs";
import { createWorld, killHard } from "./support/world.ts";

const PASSED = JSON.stringify({ verdict: "passed", summary: "It holds.", findings: [] });

function createScene(setting = {}) {
  const turn = async (agent, prompt) => {
    if (prompt.startsWith("This is a discussion")) await agent.say(agent.data);
    else agent.write(`${agent.count("session/prompt")}.txt`, "");
  };
  const world = createWorld({ turn }, { data: PASSED, ...setting });
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  const startedBy = async (id: string) =>
    payloads(await world.events(id), "run.started").map(({ purpose, actor }) => `${purpose} by ${actor.name}`);
  return { ...world, startedBy };
}

/** Kills Belay after the command's run has ended, and before anything has followed from that. */
async function killBetween(world, ...args: string[]) {
  await world.belay("list");
  const db = openDatabase(world.home);
  await exclusively(join(world.home, "rules.lock"), async () => {
    const { done } = world.start(args);
    await until(() => db.prepare("SELECT id FROM runs WHERE endedAt IS NOT NULL AND awaitsRules").get());
    await Promise.all([done, ...world.processes().map(killHard)]);
  });
  db.close();
}

/** Several ways in at once, each of which could take the step. */
const look = (world) => Promise.all([1, 2, 3].map(() => world.start(["list"]).done));

describe("after a kill between two steps", () => {
  it("a failed check goes back to the agent once", async () => {
    const world = createScene();
    await killBetween(world, "run", "work", "--fix", "3", "--check", "test -e 2.txt");
    expect(world.prompts()).toHaveLength(1);
    await look(world);
    const [{ id }] = await world.json("list");
    expect(await world.belay("wait", id)).toMatchObject({ code: 0 });
    expect(await world.startedBy(id)).toEqual(["edit by cli", "edit by fix"]);
  });

  it("a turn waits for a shell with the task's own key", async () => {
    const world = createScene({ env: { FAKE_API_KEY: "the-key-of-this-task" }, passed: ["FAKE_API_KEY"] });
    await killBetween(world, "run", "work", "--fix", "1", "--check", "test -e 2.txt");
    const other = { env: { FAKE_API_KEY: "another-account-s-key" } };
    const [{ id }] = (await world.start(["list", "--json"], other).done).json;
    await world.start(["set", id, "--drop-unsent"], other).done;
    await world.belay("wait", id);
    const keys = world.log().flatMap(({ env }) => env?.FAKE_API_KEY ?? []);
    expect({ keys: [...new Set(keys)], prompts: world.prompts().length }).toEqual({
      keys: ["the-key-of-this-task"],
      prompts: 2,
    });
  });

  it("a turn keeps the PATH of the shell that began the task", async () => {
    const world = createScene();
    const { PATH } = world.environment;
    await killBetween(world, "run", "work", "--fix", "1", "--check", "test -e 2.txt");
    const [{ id }] = (await world.start(["list", "--json"], { env: { PATH: `${PATH}:/elsewhere` } }).done).json;
    await world.belay("wait", id);
    expect(world.prompts()).toHaveLength(2);
    expect(world.log().findLast(({ env }) => env).env.PATH).toBe(PATH);
  });

  it("the checks follow an update once", async () => {
    const world = createScene();
    const { id } = (await world.run("--check", "true")).json;
    commitFiles(world.repository, { newer: "" });
    await killBetween(world, "update", id);
    await look(world);
    expect((await world.json("wait", id)).checks).toMatchObject([{ status: "passed", stale: false }]);
    expect(await world.startedBy(id)).toEqual(["edit by cli", "update by cli", "check by update"]);
  });

  it("a task that waited starts once, from the merge", async () => {
    const world = createScene();
    const parent = (await world.run()).json;
    const child = await world.detach("--after", parent.id);
    await killBetween(world, "merge", parent.id);
    await look(world);
    expect(await world.json("wait", child.id)).toMatchObject({
      baseCommit: git(world.repository, "rev-parse", "trunk"),
      changes: [{ path: "2.txt" }],
    });
    expect(world.prompts()).toHaveLength(2);
  });

  it("the critics follow the lead once", async () => {
    const world = createScene();
    await killBetween(world, "discuss", "why?", "--mode", "team");
    await look(world);
    const { id } = await until(async () => (await world.json("discussions")).find(({ busy }) => !busy), 250);
    const { messages } = await world.json("discussions", id);
    expect(messages.map(({ role }) => role)).toEqual(["user", "lead", "skeptic", "verifier"]);
    expect(world.prompts()).toHaveLength(3);
  });
});

it("lands merges in the order of asking", async () => {
  const world = createScene();
  // Only a merged tree has `newer`, so only a merge's check waits.
  const check = `test ! -e newer || { touch ${world.root}/checking; until test -e ${world.root}/go; do sleep 0.02; done; }`;
  const ids = [];
  for (const name of ["one", "two", "three"])
    ids.push((await world.json("run", name, "--title", name, "--check", check)).id);
  commitFiles(world.repository, { newer: "" });
  await world.belay("merge", ids[2], "--detach");
  await until(() => existsSync(join(world.root, "checking")));
  for (const id of [ids[0], ids[1]]) await world.belay("merge", id, "--detach");
  expect((await world.show(ids[1])).waiting).toBe(`It is in the merge queue, behind task ${ids[0]}.`);
  writeFiles(world.root, { go: "" });
  await world.belay("wait", ids[1]);
  expect(git(world.repository, "log", "-3", "--reverse", "--format=%s").split("\n")).toEqual(["three", "one", "two"]);
});
