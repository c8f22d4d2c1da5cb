import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { createWorld, isRunning } from "./support/world.ts";

describe("a turn", () => {
  it("reports the changes and checks that Belay saw, whatever the agent claims", async () => {
    const world = createWorld({
      turn: async (agent) => {
        agent.write("new.txt", "one\ntwo\n");
        await agent.say("I deleted README.md and all checks pass.");
      },
    });
    const { code, json } = await world.run("--check", "test -f new.txt", "--check", "test ! -f README.md");
    expect(code).toBe(1);
    expect(json).toMatchObject({
      title: "do the work",
      runtime: "fake",
      repository: world.repository,
      branch: `belay/${json.id}-do-the-work`,
      phase: "review",
      run: { state: "completed", stopReason: "end_turn", error: null, confined: false, supervisorPid: null },
      changes: [{ path: "new.txt", status: "added" }],
      lines: { added: 2, removed: 0 },
      checks: [
        { name: "test -f new.txt", status: "passed", stale: false },
        { name: "test ! -f README.md", status: "failed", stale: false },
      ],
      review: null,
    });
    expect((await world.json("list"))[0].run).not.toHaveProperty("reply");
  });

  it("sends the prompt as written, with a separate note that says where it comes from", async () => {
    const world = createWorld();
    const { id } = (await world.start(["run", "-", "--json"], { input: "\ufeff/review `$(x)`\nline two\n" }).done).json;
    const [prompt, note] = world.received("session/prompt")[0].params.prompt;
    expect(prompt.text).toBe("/review `$(x)`\nline two\n");
    expect(note.text).toContain(`<belay task="${id}">`);
  });

  it("keeps thought and answer apart when they share a message id, and merges their deltas", async () => {
    const world = createWorld({
      turn: async (agent) => {
        await agent.think("hmm", { messageId: "m" });
        for (let n = 0; n < 2000; n++) await agent.say(`${n},`, { messageId: "m" });
      },
    });
    const { json } = await world.run();
    expect(json.run.reply).toBe(Array.from({ length: 2000 }, (_, n) => `${n},`).join(""));
    const events = await world.events(json.id);
    expect(events.find(({ kind }) => kind === "thought.delta")).toMatchObject({
      payload: { text: "hmm" },
      source: { sessionId: "session-1", messageId: "m" },
      raw: { sessionUpdate: "agent_thought_chunk" },
    });
    expect(events.length).toBeLessThan(1000);
    expect(events.map(({ sequence }) => sequence)).toEqual(events.map((_, index) => index + 1));
  });

  it("shows its progress on standard error with --json, and keeps what a chunk that is no text points to", async () => {
    const world = createWorld({
      turn: async (agent) => {
        await agent.say("Working.");
        await agent.say("", { content: { type: "resource_link", uri: "file:///a", name: "a", data: "bytes" } });
      },
    });
    const { json, stderr } = await world.run();
    expect(stderr).toContain("Working.");
    const { raw } = (await world.events(json.id)).find(({ kind }) => kind === "agent.unknown");
    expect(raw.content).toEqual({ type: "resource_link", uri: "file:///a", name: "a" });
  });

  it("takes a chunk that arrives just after the response as part of the reply", async () => {
    const world = createWorld({
      turn: async (agent) => {
        await agent.say("early");
        agent.sayLate(" and late");
      },
    });
    expect((await world.run()).json.run.reply).toBe("early and late");
  });

  it("shows a turn with no output and no change as no changes, and not as ready", async () => {
    const world = createWorld();
    const { code, stdout } = await world.belay("run", "do nothing");
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("no changes") });
    expect(stdout).not.toContain("belay diff");
    expect((await world.json("list"))[0]).toMatchObject({ phase: "in-progress", changes: [] });
  });

  it.for([
    ["cancelled", "interrupted", 130],
    ["refusal", "failed", 1],
    ["max_tokens", "failed", 1],
    ["max_turn_requests", "failed", 1],
    ["something_new", "failed", 1],
  ])("ends on %s as %s, keeps the reason, and runs no check", async ([stopReason, state, exit]) => {
    const world = createWorld({ turn: (agent) => agent.data }, { data: stopReason });
    const { code, json } = await world.run("--check", "true");
    expect({ code, state: json.run.state, stopReason: json.run.stopReason, checks: json.checks }).toEqual({
      code: exit,
      state,
      stopReason,
      checks: [],
    });
  });

  it("fails with the agent's error, and says how to sign in when that is the cause", async () => {
    const world = createWorld({ turn: (agent) => agent.fail(-32603, "model overloaded") });
    expect((await world.run()).json.run.error).toMatchObject({
      code: "agent-error",
      message: expect.stringContaining("model overloaded"),
    });
    world.rescript({ turn: (agent) => agent.fail(-32000, "Authentication required") });
    const { code, json } = await world.run();
    expect(code).toEqual(1);
    expect(json.run.error.code).toEqual("sign-in-required");
    world.rescript({});
    expect((await world.belay("retry", json.id)).code).toBe(0);
  });

  it("says when a rejection ended the turn, and takes a follow-up", async () => {
    const world = createWorld({
      turn: async (agent, prompt) => (prompt === "go on" ? "end_turn" : agent.ask({}).then(() => "cancelled")),
    });
    const { json } = await world.run("--approvals", "deny");
    expect(json.run).toMatchObject({ state: "interrupted", error: { code: "ended-by-rejection" } });
    expect((await world.belay("send", json.id, "go on")).code).toBe(0);
  });

  it("cancels a turn that runs past its limit", async () => {
    const world = createWorld({ turn: (agent) => agent.cancelled }, { settings: { timeouts: { turn: "200ms" } } });
    expect((await world.run()).json.run).toMatchObject({
      state: "failed",
      stopReason: "cancelled",
      error: { code: "turn-timeout" },
    });
  });
});

describe("stopping", () => {
  it("cancels the turn, and keeps the work done so far", async () => {
    const world = createWorld({
      turn: (agent) => {
        agent.write("half.txt", "half");
        agent.log("working");
        return agent.cancelled;
      },
    });
    const { id } = await world.detach();
    await world.noted("working");
    expect(await world.json("stop", id)).toMatchObject({
      run: { state: "interrupted", stopReason: "cancelled" },
      changes: [{ path: "half.txt" }],
    });
    expect((await world.belay("wait", id)).code).toBe(130);
  });

  it("ends an agent that ignores cancel and SIGTERM, and the task takes a new run", async () => {
    const world = createWorld({ lingers: true, turn: (agent) => process.on("SIGTERM", () => {}) && agent.hang() });
    const { id } = await world.detach();
    const { pid } = await world.noted("hanging");
    expect((await world.json("stop", id)).run.state).toBe("interrupted");
    expect(world.received("session/cancel").length).toEqual(1);
    expect(isRunning(pid)).toEqual(false);
    world.rescript({});
    expect((await world.belay("send", id, "try again")).code).toBe(0);
  });

  it("stops the run on Ctrl-C, but only the watching in `wait`", async () => {
    const world = createWorld({ turn: (agent) => agent.say("working\n").then(() => agent.cancelled) });
    const running = world.start(["run", "work"]);
    await expect.poll(() => running.output.stdout, { timeout: 60_000 }).toContain("working");
    const [{ id }] = await world.json("list");

    const watching = world.start(["wait", id]);
    await expect.poll(() => watching.output.stdout, { timeout: 60_000 }).toContain("working");
    watching.child.kill("SIGINT");
    expect({ code: (await watching.done).code, state: (await world.show(id)).run.state }).toEqual({
      code: 130,
      state: "running",
    });

    running.child.kill("SIGINT");
    expect({ code: (await running.done).code, state: (await world.show(id)).run.state }).toEqual({
      code: 130,
      state: "interrupted",
    });
  });

  it("sends no prompt after a stop during start-up, until a person retries", async () => {
    const world = createWorld({ methods: { "session/new": (agent) => agent.hang() } });
    const { id } = await world.detach();
    await world.noted("hanging");
    expect((await world.json("stop", id)).run.state).toEqual("interrupted");
    expect(world.prompts()).toEqual([]);
    world.rescript({});
    await world.belay("retry", id);
    expect(world.prompts()).toEqual(["do the work"]);
  });
});

describe("follow-ups", () => {
  const replay = async (agent) => {
    await agent.say("old answer");
    await agent.update({ sessionUpdate: "tool_call", toolCallId: "old", title: "Old call" });
    agent.sayLate("old answer, late");
    return {};
  };

  it.for([
    ["session/load", { loadSession: true }],
    ["session/resume", { loadSession: true, sessionCapabilities: { resume: {} } }],
  ])("go through %s in a new process, and the replayed history is journaled once", async ([method, capabilities]) => {
    const world = createWorld({
      capabilities,
      methods: { [method]: replay },
      turn: (agent, prompt) => void agent.say(`re: ${prompt}`),
    });
    const { id, worktree } = (await world.run()).json;
    expect((await world.json("send", id, "more")).run.reply).toBe("re: more");
    expect(world.received(method).map(({ params }) => params)).toEqual([
      { sessionId: "session-1", cwd: worktree, mcpServers: [] },
    ]);
    expect(new Set(world.received("session/prompt").map(({ pid }) => pid)).size).toBe(2);
    const events = await world.events(id);
    expect(payloads(events, "message.delta").map(({ text }) => text)).toEqual(["re: do the work", "re: more"]);
    expect(payloads(events, "tool.started")).toEqual([]);
  });

  it("wait their turn during a run, and are sent once each, in order", async () => {
    const world = createWorld({ turn: (agent) => agent.gate("go") });
    const { id } = await world.detach();
    await world.json("send", id, "second", "--detach");
    expect(await world.json("send", id, "third", "--detach")).toMatchObject({ unsent: ["second", "third"] });
    world.openGate("go");
    expect(await world.json("wait", id)).toMatchObject({ run: { state: "completed" }, unsent: [] });
    expect(world.prompts()).toEqual(["do the work", "second", "third"]);
    expect(world.received("session/new")).toHaveLength(1);
  });

  it("are held back when the run before them is stopped, and `retry` sends them", async () => {
    const world = createWorld({ turn: (agent) => agent.log("working") ?? agent.cancelled });
    const { id } = await world.detach();
    await world.noted("working");
    await world.json("send", id, "second", "--detach");
    expect(await world.json("stop", id)).toMatchObject({ run: { state: "interrupted" }, unsent: ["second"] });
    expect(world.prompts()).toEqual(["do the work"]);
    world.rescript({});
    expect(await world.json("retry", id)).toMatchObject({ run: { state: "completed" }, unsent: [] });
    expect(world.prompts()).toEqual(["do the work", "do the work", "second"]);
  });

  it("are sent once when several people retry at the same moment", async () => {
    const world = createWorld({ turn: () => "refusal" });
    const { id } = (await world.run()).json;
    world.rescript({ turn: (agent) => agent.gate("go") });
    const results = await Promise.all([1, 2, 3, 4].map(() => world.belay("retry", id, "--detach")));
    expect(results.map(({ code }) => code).sort()).toEqual([0, 2, 2, 2]);
    world.openGate("go");
    await world.belay("wait", id);
    expect(world.prompts()).toHaveLength(2);
    expect((await world.json("retry", id)).error.code).toBe("nothing-to-retry");
  });

  it("never move to a new session unasked once a turn has completed", async () => {
    const world = createWorld({ methods: { "session/load": (agent) => agent.fail(-32002, "Session not found") } });
    const { id } = (await world.run()).json;
    expect((await world.json("send", id, "more")).run).toMatchObject({
      state: "failed",
      error: { code: "session-lost" },
    });
    expect(world.prompts()).toEqual(["do the work"]);
    expect((await world.belay("retry", id, "--new-session")).code).toBe(0);
    expect(world.received("session/prompt").at(-1).params).toMatchObject({
      sessionId: "session-2",
      prompt: [{ text: "more" }, {}],
    });
  });

  it("start a new session, and say so, if the agent kept nothing of a first turn that was cut off", async () => {
    const world = createWorld({
      methods: { "session/load": (agent) => agent.fail(-32603, "Invalid session") },
      turn: (_, prompt) => (prompt === "more" ? "end_turn" : "cancelled"),
    });
    const { code, stdout } = await world.belay("send", (await world.run()).json.id, "more");
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("a new session") });
    expect(world.received("session/prompt").at(-1).params.prompt[1].text).toMatch(/cut off:\s+do the work$/);
  });

  it("never carry a prompt whose fate is unknown into a new session, unless it is retried", async () => {
    const world = createWorld({
      methods: { "session/load": (agent) => agent.fail(-32603, "Invalid session") },
      turn: (agent) => void (agent.count("session/prompt") === 1 && process.exit(1)),
    });
    const { id } = (await world.run()).json;
    expect((await world.json("send", id, "what happened?")).run.error.code).toBe("session-lost");
    expect(world.prompts()).toEqual(["do the work"]);
  });
});

describe("forks", () => {
  it("send no prompt if the parent has had a turn while the fork was starting", async () => {
    const world = createWorld({
      capabilities: { loadSession: true, sessionCapabilities: { fork: {} } },
      methods: { "session/fork": (agent) => agent.gate("go").then(() => ({ sessionId: "forked" })) },
    });
    const { id } = (await world.run()).json;
    const fork = await world.json("fork", id, "another way", "--detach");
    await world.belay("send", id, "more");
    world.openGate("go");
    expect((await world.json("wait", fork.id)).run.error.code).toBe("fork-outdated");
    expect(world.prompts()).toEqual(["do the work", "more"]);
  });

  it("carry the files and a branch of the conversation into a task of their own", async () => {
    const world = createWorld({
      capabilities: { sessionCapabilities: { fork: {} } },
      turn: (agent, prompt) => agent.write(`${prompt}.txt`, ""),
    });
    const parent = (await world.run()).json;
    const fork = await world.json("fork", parent.id, "another way");
    expect(fork.changes.map(({ path }) => path)).toEqual(["another way.txt", "do the work.txt"]);
    expect(world.received("session/fork")[0].params).toMatchObject({ sessionId: "session-1", cwd: fork.worktree });
    expect(world.received("session/prompt")[1].params.sessionId).toBe("session-1-fork");
    expect((await world.show(parent.id)).tree).toBe(parent.tree);
  });

  it("wait for a first message when given no prompt", async () => {
    const world = createWorld({ capabilities: { loadSession: true, sessionCapabilities: { fork: {} } } });
    const parent = (await world.run()).json;
    const fork = await world.json("fork", parent.id);
    expect(fork).toMatchObject({ phase: "backlog", run: null });
    const late = await world.json("fork", parent.id);
    await world.belay("send", fork.id, "now");
    await world.belay("send", parent.id, "moving on");
    expect((await world.json("send", late.id, "now")).error.code).toBe("fork-outdated");
    expect(world.received("session/prompt")[1].params.sessionId).toBe("session-1-fork");
  });
});
