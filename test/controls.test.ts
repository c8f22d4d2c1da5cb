import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { connect } from "../src/cli/connect.ts";
import { png } from "./support/image.ts";
import { filesUnder, until, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

describe("controls", () => {
  const select = (id, currentValue, ...values) => ({
    id,
    type: "select",
    currentValue,
    options: values.map((value) => ({ value })),
  });
  const options = [
    select("tone", "dry", "dry", "warm"),
    { id: "fast", type: "boolean", currentValue: false },
    select("api_key", "a", "a"),
  ];
  const script = {
    session: { configOptions: options },
    methods: {
      "session/set_config_option": (agent, { configId, value }) => ({
        configOptions: agent.data.map((option) =>
          option.id === configId ? { ...option, currentValue: value } : option,
        ),
      }),
    },
  };

  it("belong to the task's session, and only a changed one is sent before the next prompt", async () => {
    const world = createWorld(script, { data: options });
    const { id } = (await world.run()).json;
    expect(await world.json("controls", id)).toMatchObject({
      taskId: id,
      sessionId: "session-1",
      revision: 1,
      controls: [{ id: "tone" }, { id: "fast" }],
    });
    await world.belay("controls", id, "tone", "dry");
    expect(await world.json("controls", id, "fast", "true")).toMatchObject({
      revision: 3,
      controls: [{ value: "dry" }, { value: true }],
    });
    await world.belay("send", id, "more");
    expect(world.received("session/set_config_option").map(({ params }) => params)).toEqual([
      { sessionId: "session-1", configId: "fast", type: "boolean", value: true },
    ]);
  });

  it("refuse a stale revision, an unknown control, a wrong type, an unoffered choice, and any change during a run", async () => {
    const world = createWorld(script, { data: options });
    const { id } = (await world.run()).json;
    const belay = await connect(world.home);
    onTestFinished(() => belay.store.close());
    const refusal = (control, value, revision = 1) =>
      belay.call("setControl", { task: id, id: control, value, revision }).catch(({ code }) => code);
    expect(await refusal("tone", "warm", 0)).toBe("stale-revision");
    for (const [control, value] of [
      ["volume", "warm"],
      ["volume", null],
      ["fast", "true"],
      ["tone", true],
      ["tone", "loud"],
    ]) {
      expect(await refusal(control, value)).toBe("choice-unavailable");
    }
    expect((await belay.call("controls", { task: id })).revision).toBe(1);

    world.rescript({ ...script, turn: (agent) => agent.cancelled });
    await world.json("send", id, "more", "--detach");
    expect(await refusal("tone", "warm")).toBe("task-busy");
  });

  it("follow a mode that the agent announces, and a reviewer does not inherit the author's", async () => {
    const modes = { currentModeId: "careful", availableModes: [{ id: "careful" }, { id: "bold" }] };
    const models = { currentModelId: "a", availableModels: [{ modelId: "a" }, { modelId: "b" }] };
    const world = createWorld({
      session: { modes, models },
      methods: {
        "session/set_mode": () => ({}),
        "session/set_model": (agent) =>
          agent.update({ sessionUpdate: "current_mode_update", currentModeId: "bold" }).then(() => ({})),
      },
      turn: (agent) => agent.write("a", ""),
    });
    const { id } = (await world.run()).json;
    const modesSet = () => world.received("session/set_mode").map(({ params }) => params.modeId);
    await world.belay("controls", id, "mode", "bold");
    await world.belay("review", id);
    expect(world.prompts().length).toEqual(2);
    expect(modesSet()).toEqual([]);
    await world.belay("controls", id, "mode", "careful");
    await world.belay("controls", id, "model", "b");
    await world.belay("send", id, "more");
    expect(modesSet()).toEqual(["careful"]);
  });

  it("stop the prompt if one change undoes another", async () => {
    const world = createWorld(script, { data: options });
    const { id } = (await world.run()).json;
    await world.belay("controls", id, "tone", "warm");
    await world.belay("controls", id, "fast", "true");
    expect((await world.json("send", id, "more")).run.error.code).toEqual("choice-ignored");
    expect(world.prompts().length).toEqual(1);
  });

  it("are checked again against the live session, and a choice that is gone stops the prompt until it is withdrawn", async () => {
    const world = createWorld(script, { data: options });
    const { id } = (await world.run()).json;
    await world.belay("controls", id, "tone", "warm");
    world.rescript({ session: { configOptions: [options[1]] } });
    expect((await world.json("send", id, "more")).run.error.code).toEqual("choice-unavailable");
    expect(world.prompts().length).toEqual(1);
    await world.belay("controls", id, "tone", "--reset");
    expect((await world.belay("retry", id)).code).toEqual(0);
    expect(world.prompts().at(-1)).toEqual("more");
  });
});

describe("attachments", () => {
  const seeing = { capabilities: { loadSession: true, promptCapabilities: { image: true, embeddedContext: true } } };

  it("reach the agent as they were when attached, and stay out of the worktree", async () => {
    const world = createWorld({ ...seeing, turn: (agent) => agent.gate("go") });
    const { id } = await world.detach();
    writeFiles(world.repository, { "notes.txt": "\ufeffas attached", "photo.txt": png() });
    await world.json("send", id, "look", "--attach", "notes.txt", "--attach", "photo.txt", "--detach");
    writeFiles(world.repository, { "notes.txt": "edited later" });
    world.openGate("go");
    expect((await world.json("wait", id)).changes).toEqual([]);
    expect(world.received("session/prompt")[1].params.prompt).toEqual([
      { type: "text", text: "look" },
      { type: "text", text: expect.stringMatching(/name="notes.txt".*>\nas attached\n<\//) },
      { type: "image", mimeType: "image/png", data: png().toString("base64") },
    ]);
  });

  it("hold back their prompt if the agent no longer takes images when its turn comes", async () => {
    const world = createWorld({ ...seeing, turn: (agent) => agent.gate("go") });
    const { id } = await world.detach();
    await until(() => world.prompts().length === 1);
    writeFiles(world.repository, { "photo.png": png() });
    await world.json("send", id, "look", "--attach", "photo.png", "--detach");
    world.rescript({});
    world.openGate("go");
    expect((await world.json("wait", id)).run.error.code).toEqual("images-unsupported");
    expect(world.prompts().length).toEqual(1);
  });

  it("are not sent if Belay's copy has changed", async () => {
    const world = createWorld({ turn: (agent) => agent.gate("go") });
    const { id } = await world.detach();
    await world.json("send", id, "look", "--attach", "README.md", "--detach");
    const [copy] = filesUnder(join(world.home, "tasks", id, "attachments"));
    chmodSync(copy, 0o600);
    writeFiles("/", { [copy]: "forged" });
    world.openGate("go");
    expect((await world.json("wait", id)).run.error.code).toEqual("attachment-altered");
    expect(world.prompts().length).toEqual(1);
  });

  it.for([
    ["cannot take images", { "a.png": png() }],
    ["neither UTF-8 text", { "a.zip": Buffer.from([80, 75, 3, 4, 0]) }],
    ["credentials", { ".env.local": "A=1" }],
    ["2 MiB for text", { "a.log": "x".repeat(2 * 1024 * 1024 + 1) }],
    ["at most 10", Object.fromEntries(Array.from({ length: 11 }, (_, n) => [`${n}.txt`, "x"]))],
  ])("are refused before a task is made: %s", async ([words, files]) => {
    const world = createWorld();
    writeFiles(world.user, files);
    const { code, json } = await world.run(
      ...Object.keys(files).flatMap((name) => ["--attach", join(world.user, name)]),
    );
    expect(code).toEqual(2);
    expect(json.error.message).toEqual(expect.stringContaining(words));
    expect(await world.json("list")).toEqual([]);
  });
});

describe("usage", () => {
  const spending = {
    turn: async (agent, prompt) => {
      await agent.update({
        sessionUpdate: "usage_update",
        used: 1,
        size: 9,
        cost: { amount: agent.count("session/prompt") * 2, currency: "USD" },
      });
      if (prompt === "keep spending")
        await agent.update({ sessionUpdate: "usage_update", cost: { amount: 99, currency: "USD" } });
      return prompt === "keep spending" ? agent.cancelled : "end_turn";
    },
  };

  it("is each run's share of the session's total, and a run past its budget is stopped", async () => {
    const world = createWorld(spending);
    const { id } = (await world.run("--max-cost", "3")).json;
    expect(await world.json("send", id, "more")).toMatchObject({
      run: { state: "completed", cost: { amount: 2 } },
      usage: { cost: { amount: 4 } },
    });
    const { code, json } = await world.belay("send", id, "keep spending", "--json");
    expect({ code, run: json.run }).toMatchObject({
      code: 130,
      run: { state: "interrupted", error: { code: "over-budget" } },
    });
  });

  it("that is past the budget when the turn completes is said, and holds back queued follow-ups", async () => {
    const world = createWorld({
      turn: async (agent) => {
        await agent.gate("go");
        await agent.update({ sessionUpdate: "usage_update", cost: { amount: 9, currency: "USD" } });
      },
    });
    const { id, warnings } = await world.detach("--max-cost", "3");
    await world.belay("send", id, "more", "--detach");
    world.openGate("go");
    expect(warnings).toEqual([expect.stringContaining("may not stop")]);
    expect(await world.json("wait", id)).toMatchObject({
      run: { state: "completed", error: { code: "over-budget" } },
      unsent: ["more"],
    });
  });
});
