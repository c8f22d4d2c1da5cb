import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { filesHolding, until } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const IMPATIENT = { timeouts: { rateLimit: "1s" } };
const resetsAt = new Date(Math.ceil(Date.now() / 1000) * 1000 + 7200_000).toISOString();

describe("a usage limit", () => {
  it.for<[string, object]>([
    ["ACP's own error", { turn: (agent) => agent.fail(-32003, "No more", { resetsAt: agent.data }) }],
    [
      "an internal error, after a quota update",
      {
        turn: async (agent) => {
          const pools = [{ poolId: "plan", meters: [{ meterId: "m", status: "exceeded", resetsAt: agent.data }] }];
          await agent.send({ method: "quota/status_update", params: { pools } });
          agent.fail(-32603, "Internal error", { errorKind: "rate_limit" });
        },
      },
    ],
    [
      "the `_meta` of a turn that ends normally",
      {
        methods: {
          "session/prompt": (agent) => ({
            stopReason: "end_turn",
            _meta: { error: { code: "quota_exceeded", resetsAt: agent.data } },
          }),
        },
      },
    ],
    [
      "standard error, and then silence",
      {
        turn: (agent) => {
          console.error(`Rate limit exceeded, resets at ${agent.data}`);
          return agent.cancelled;
        },
      },
    ],
    ["standard error, and an empty turn", { turn: (agent) => console.error(`Quota exceeded until ${agent.data}`) }],
    [
      "standard error, and an exit",
      {
        turn: (agent) => {
          console.error(`Quota exceeded until ${agent.data}`);
          process.exit(1);
        },
      },
    ],
    [
      "standard error, and a bare error for a session",
      {
        methods: {
          "session/new": (agent) => {
            console.error(`Quota exceeded until ${agent.data}`);
            agent.fail(-32603, "Internal error");
          },
        },
      },
    ],
  ])("is named with its reset when it comes as %s", async ([, script]) => {
    const world = createWorld(script, { data: resetsAt, settings: IMPATIENT, env: { TZ: "UTC" } });
    const { code, json } = await world.run();
    expect({ code, run: json.run }).toMatchObject({
      code: 1,
      run: {
        state: "failed",
        error: { code: "usage-limit", resetsAt, message: expect.stringContaining(`at ${resetsAt.slice(11, 16)} UTC`) },
      },
    });
  });

  it("stops the fixing and holds follow-ups back, until a retry", async () => {
    const world = createWorld({
      turn: async (agent) => {
        if (agent.count("session/prompt") !== 2) return agent.write("a.txt", "a");
        await agent.gate("limit");
        return "rate_limit";
      },
    });
    const { id } = await world.detach("--check", "false", "--fix", "5");
    await world.noted("at limit");
    await world.belay("send", id, "and more", "--detach");
    world.openGate("limit");
    const { run, unsent } = await world.json("wait", id);
    expect({ code: run.error.code, unsent, prompts: world.prompts().length }).toEqual({
      code: "usage-limit",
      unsent: ["and more"],
      prompts: 2,
    });
  });

  it("does not fail a turn that gets past it, talks about it, or prints it", async () => {
    const turn = async (agent) => {
      console.error("429 Too Many Requests, retrying in 1s");
      await agent.update({ sessionUpdate: "tool_call", toolCallId: "t", rawOutput: "Rate limit exceeded" });
      await agent.update({ sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" });
      await agent.say("You've hit your usage limit. Try again in 5 hours.");
    };
    expect((await createWorld({ turn }).run()).json.run).toMatchObject({ state: "completed", error: null });
  });
});

it.for<[string, object]>([
  ["an error with no reason", { turn: (agent) => agent.fail(-32603, "Internal error") }],
  ["a stop reason that says nothing", { turn: () => "unknown" }],
])("adds the agent's log to %s", async ([, script]) => {
  const world = createWorld({
    ...script,
    start: () => console.error("cannot open its database\n    at open (db.js:1)"),
  });
  expect((await world.run()).json.run.error.message).toMatch(/gave no reason.*\ncannot open its database$/);
});

it("shows a silence with the last of standard error, redacted, until the agent speaks again", async () => {
  const turn = async (agent) => {
    console.error(`waiting for the model as pat@example.test with ${process.env.FAKE_KEY}`);
    await agent.gate("speak");
    await agent.say("Back.");
    await agent.gate("end");
  };
  const world = createWorld({ turn }, { env: { FAKE_KEY: "made-up-key" }, passed: ["FAKE_KEY"] });
  const { id } = await world.detach();
  const attached = world.belay("wait", id);
  const stderr = "waiting for the model as [account] with [redacted]";
  await until(async () => payloads(await world.events(id), "silence.observed")[0]);
  expect((await world.json("list"))[0].silence).toEqual({ since: expect.any(String), stderr });
  expect((await world.belay("list")).stdout).toMatch(/silent for \d/);
  expect((await world.belay("show", id)).stdout).toMatch(/silent for \d.*\n *stderr +waiting for the model/);

  world.openGate("speak");
  await until(async () => (await world.show(id)).silence === null);
  world.openGate("end");
  expect((await attached).stdout).toMatch(/Silent for \d.*\n *stderr: waiting for the model/);
  expect([...filesHolding(world.home, "made-up-key"), ...filesHolding(world.home, "pat@")]).toEqual([]);
});
