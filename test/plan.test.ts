import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { until } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const planner = {
  turn: async (agent, prompt) => {
    if (!agent.briefing.includes("Do not do the work yet")) return agent.write("built.txt", prompt);
    agent.log(await agent.ask({ title: "Write", kind: "edit", locations: [{ path: "early.txt" }] }));
    await agent.say(`1. Plan ${agent.count("session/prompt")}`);
  },
};

it("proposes a plan, takes it back with comments, and builds it in the same conversation", async () => {
  const world = createWorld(planner);
  const { id } = await world.detach("--plan", "--approvals", "all", "--check", "test -e built.txt");
  const first = await world.pendingRequest();
  expect(first).toMatchObject({ kind: "approval", plan: "1. Plan 1" });
  expect(await world.show(id)).toMatchObject({ run: { state: "awaiting-input" }, changes: [], checks: [] });
  expect((await world.belay("inbox")).stdout).toContain("1. Plan 1");

  await world.belay("reject", first.id, "--reason", "use a table");
  const second = await world.pendingRequest();
  expect(second.plan).toBe("1. Plan 2");
  await world.belay("approve", second.id);
  const { code, json: task } = await world.belay("wait", id, "--json");

  expect({ code, changes: task.changes, checks: task.checks }).toMatchObject({
    code: 0,
    changes: [{ path: "built.txt" }],
    checks: [{ status: "passed" }],
  });
  expect(world.prompts()).toEqual([
    "do the work",
    expect.stringContaining("use a table"),
    expect.stringContaining("approved"),
  ]);
  expect(new Set(world.received("session/prompt").map(({ params }) => params.sessionId)).size).toBe(1);
  expect(world.log().flatMap(({ note }) => (["yes", "no"].includes(note) ? note : []))).toEqual(["no", "no"]);
});

it("plans a follow-up, and holds back what was queued behind a plan that is dropped", async () => {
  const world = createWorld(planner);
  const { id } = (await world.run()).json;
  await world.belay("send", id, "change it", "--plan", "--detach");
  const request = await world.pendingRequest();
  await world.belay("send", id, "and this", "--detach");
  await world.belay("reject", request.id);
  expect(await world.json("wait", id)).toMatchObject({ busy: null, unsent: ["and this"] });
  expect(world.prompts()).toEqual(["do the work", "change it"]);
});

it("fails a plan whose agent changes a file, and asks nobody", async () => {
  const world = createWorld({ turn: (agent) => agent.say("A plan.").then(() => agent.write("early.txt", "")) });
  const { json: task } = await world.run("--plan");
  expect(task.run.error.code).toBe("repository-changed");
  expect(payloads(await world.events(task.id), "request.opened")).toEqual([]);
});

it("takes the plan from an agent that asks to leave its own plan mode", async () => {
  const world = createWorld({
    turn: async (agent) => {
      await agent.ask({ title: "Ready to code?", kind: "switch_mode", rawInput: { plan: "1. From the tool" } });
      return "cancelled";
    },
  });
  const { id } = await world.detach("--plan");
  expect((await world.pendingRequest()).plan).toBe("1. From the tool");
  const { worktree, busy } = await world.json("stop", id);
  expect({ busy, built: existsSync(join(worktree, "built.txt")), prompts: world.prompts().length }).toEqual({
    busy: null,
    built: false,
    prompts: 1,
  });
});

it("leaves its place to other runs while it waits, and says so if nobody decides", async () => {
  const world = createWorld(planner, { settings: { maxConcurrentRuns: 1 } });
  const { id, run } = await world.detach("--plan");
  expect((await world.run()).code).toBe(0);
  await world.pendingRequest();
  process.kill((await world.show(id)).run.supervisorPid ?? run.supervisorPid, "SIGKILL");
  expect((await world.json("wait", id)).run.error).toMatchObject({ code: "plan-undecided" });
});

it("does not make the files of a stopped turn fit to merge", async () => {
  const world = createWorld({
    turn: (agent, prompt) =>
      prompt === "what is left?"
        ? agent.say("A plan.").then(() => {})
        : Promise.resolve(agent.write("half.txt", "")).then(() => agent.cancelled),
  });
  const { id } = await world.detach();
  await until(async () => (await world.show(id)).changes.length);
  await world.belay("stop", id);
  await world.belay("send", id, "what is left?", "--plan", "--detach");
  await world.belay("reject", (await world.pendingRequest()).id);
  await world.belay("wait", id);
  expect((await world.json("merge", id)).error.message).toContain("its last turn before the plan is interrupted");
});

it("tells a reviewer of the plan that was approved, and not of one that was dropped", async () => {
  const world = createWorld(planner);
  const { id } = await world.detach("--plan");
  await world.belay("approve", (await world.pendingRequest()).id);
  await world.belay("wait", id);
  await world.belay("send", id, "a second thought", "--plan", "--detach");
  await world.belay("reject", (await world.pendingRequest()).id);
  await world.belay("wait", id);
  await world.belay("review", id);
  const asked = world.prompts().at(-1);
  expect(asked).toMatch(/do the work.*approved this plan:\s+1\. Plan 1/s);
  expect(asked).not.toMatch(/second thought|build it now/);
});
