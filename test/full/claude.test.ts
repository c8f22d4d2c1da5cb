import { expect, it } from "vitest";
import { claude } from "./support/agents.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

it("is not ready without a sign-in, and the run that finds out can be retried", async () => {
  const world = await withAgent({ ...claude, signIn: "API key" }, [{ say: "Signed in." }]);
  const signedOut = (...args) => world.start([...args, "--json"], { env: { ANTHROPIC_API_KEY: undefined } }).done;
  expect((await signedOut("runtimes", "claude")).json).toMatchObject([
    { status: "found", problem: { code: "sign-in-required" } },
  ]);
  const { code, json } = await signedOut("run", "remember persimmon");
  expect(code).toEqual(1);
  expect(json.run.error.code).toEqual("sign-in-required");
  expect((await world.json("retry", json.id)).run.reply).toBe("Signed in.");
  expect(world.model.requests[0].match(/remember persimmon/g)).toHaveLength(1);
});

it("takes an answer in the person's own words, and controls changed between turns, but never another mode", async () => {
  const world = await withAgent(claude, [
    { ask: { question: "Which colour?", options: ["Red", "Blue"] } },
    { say: "Noted." },
    { say: "Again." },
  ]);
  const running = world.json("run", "work");
  await world.belay("answer", (await world.pendingRequest()).id, "ultramarine");
  const { id } = await running;
  expect(world.model.requests.at(-1)).toContain("ultramarine");

  expect((await world.json("controls", id, "mode", "auto")).error.code).toBe("choice-unavailable");
  for (const choice of [
    ["effort", "low"],
    ["ultracode", "false"],
  ])
    expect((await world.belay("controls", id, ...choice)).code).toBe(0);
  await world.belay("send", id, "more");
  expect(world.model.requests.at(-1)).toContain('"effort":"low"');
});

it("takes its effort from the user's variable, unless the task has chosen one", async () => {
  const world = await withAgent(claude, [{ say: "One." }, { say: "Two." }]);
  world.env.CLAUDE_CODE_EFFORT_LEVEL = "low";
  await world.belay("run", "work");
  await world.belay("run", "work", "--effort", "high");
  expect(world.model.requests.map((request) => JSON.parse(request).output_config.effort)).toEqual(["low", "high"]);
});
