import { describe, expect, it, onTestFinished } from "vitest";
import { type OpenOptions, openHome } from "../src/index.ts";
import { startBoard } from "./support/board.ts";
import { payloads } from "./support/cli.ts";
import { commitFiles, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const writes = { turn: (agent) => agent.write("a.txt", "a") };
const asks = { turn: async (agent) => agent.log(await agent.ask({ title: "Run", kind: "execute" })) };

async function open(world, options?: OpenOptions) {
  const belay = await openHome(world.home, options);
  onTestFinished(() => belay.close());
  return belay;
}

it("refuses the same bad input in the same words from a command, over HTTP and in the library", async () => {
  const world = createWorld();
  const [board, belay] = await Promise.all([startBoard(world), open(world)]);
  for (const [flags, fields, message] of [
    [["--fix", "two"], { fix: "two" }, /^fix: It must be a number/],
    [["--fix", "21"], { fix: 21 }, /^fix: It must be at most 20/],
    [["--max-tokens", "1.5"], { maxTokens: 1.5 }, /^maxTokens: It must be a whole number/],
    [["--approvals", "ALL"], { approvals: "ALL" }, /^approvals: It must be one of auto, ask/],
    [["--check", " "], { checks: [" "] }, /^checks: The command is empty/],
    [null, { remote: "false" }, /^remote: It must be true or false/],
    [null, { check: ["true"] }, /^Unrecognized key: "check"/],
  ]) {
    const overHttp = await board.api("POST /tasks", { repository: world.repository, prompt: "work", ...fields });
    expect(overHttp).toMatchObject({
      status: 400,
      body: { error: { code: "usage", message: expect.stringMatching(message) } },
    });
    const { hint: _hint, ...problem } = overHttp.body.error;
    await expect(belay.run({ cwd: world.repository, prompt: "work", ...fields })).rejects.toMatchObject(problem);
    if (flags) expect(await world.run(...flags)).toMatchObject({ code: 2, json: { error: problem } });
  }
  expect(await belay.tasks()).toEqual([]);
});

it("ignores no part of a request or a call", async () => {
  const world = createWorld();
  const [board, belay, { id }] = await Promise.all([startBoard(world), open(world), world.detach("--backlog")]);
  for (const [route, body] of [
    ["POST /gc?dryRun=true", {}],
    [`POST /tasks/${id}/start`, { task: "another" }],
    ["GET /tasks?limit=1&limit=x"],
    [`GET /tasks/${id}/events?omit=tool.dif`],
  ])
    expect(await board.api(route, body), route).toMatchObject({ status: 400, body: { error: { code: "usage" } } });
  for (const call of [
    () => belay.check(id, { task: "another" }),
    () => belay.events(id, true).next(),
    () => belay.journal({ latest: true }).next(),
  ])
    await expect(call()).rejects.toMatchObject({ code: "usage" });
  expect(await Promise.all([id].map(belay.task))).toMatchObject([{ phase: "backlog" }]);
});

describe("an actor", () => {
  it("is in the journal for each run, stop and decision", async () => {
    const world = createWorld(asks);
    const actor = { kind: "person", name: "my-script" };
    const [board, script] = await Promise.all([startBoard(world), open(world, { actor })]);
    const { id } = await script.run({ prompt: "work", cwd: world.repository });
    await board.api(`POST /requests/${(await world.pendingRequest()).id}/decision`, { decision: { type: "approve" } });
    await script.wait(id);
    await world.belay("send", id, "more", "--detach");
    await world.pendingRequest();
    await (await open(world)).stop(id);

    const events = await world.events(id);
    expect(payloads(events, "run.started").map((run) => run.actor)).toEqual([actor, { kind: "person", name: "cli" }]);
    expect(payloads(events, "request.closed")[0]).toMatchObject({
      by: "person",
      actor: { kind: "person", name: "board" },
    });
    expect(payloads(events, "run.stop-requested")).toEqual([{ actor: { kind: "person", name: "library" } }]);
  });
});

describe("a problem", () => {
  it("carries its next step as data, which only the CLI words as a command", async () => {
    const world = createWorld(writes);
    const { id, worktree } = (await world.run("--check", "true")).json;
    writeFiles(worktree, { "b.txt": "b" });
    const refusal = await (await open(world)).accept(id).catch((error) => error);
    expect(refusal).toMatchObject({ next: { operation: "check", input: { task: id } } });
    expect(refusal.hint).not.toMatch(/belay |--/);
    expect((await world.belay("accept", id)).stderr).toContain(`\`belay check ${id}\``);
  });
});

describe("the library", () => {
  it("reads the journals of all tasks, and goes on from a cursor", async () => {
    const world = createWorld();
    const belay = await open(world);
    const read = async (options) => {
      const all = [];
      for await (const each of belay.journal(options)) all.push(each);
      return all;
    };
    const ids = [(await world.run()).json.id, (await world.run()).json.id];
    const all = await read();
    expect([...new Set(all.map(({ taskId }) => taskId))]).toEqual(ids);
    expect(await read({ after: all[2].cursor })).toEqual(all.slice(3));
    expect(await read({ task: ids[1] })).toEqual(all.filter(({ taskId }) => taskId === ids[1]));
  });

  it("shows why a merge did not land, until the task's next run", async () => {
    const world = createWorld(writes);
    writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
    const { id, failure } = (await world.run("--check", "test ! -e breaks")).json;
    expect(failure).toBeNull();
    commitFiles(world.repository, { breaks: "" });
    await world.belay("merge", id);
    const belay = await open(world);
    expect((await belay.wait(id)).failure).toMatchObject({ purpose: "merge", message: expect.stringMatching(/check/) });
    await belay.check(id);
    expect((await belay.wait(id)).failure).toBeNull();
  });
});
