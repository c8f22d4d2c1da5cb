import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { commitFiles } from "./support/scratch.ts";
import { createWorld, killHard } from "./support/world.ts";

/** Asks for each tool call in `data`, and answers with what it was told. */
const asking = {
  turn: async (agent) => {
    for (const [toolCall, options] of agent.data) await agent.say(`${await agent.ask(toolCall, options)} `);
  },
};
const edit = (path) => ({
  kind: "edit",
  title: `Edit ${path}`,
  content: [{ type: "diff", path, oldText: "old line\n", newText: "new line\n" }],
});
const shell = (command) => ({ kind: "execute", title: "Run a command", rawInput: { command } });

describe("a request", () => {
  it("is a record bound to its run, and shows the command and how to decide it", async () => {
    const world = createWorld(asking, { data: [[shell("make deploy")]] });
    const running = world.start(["run", "work", "--json"]);
    const request = await world.pendingRequest();
    const task = await world.show(request.taskId);
    expect(task.run.state).toBe("awaiting-input");
    expect(request).toMatchObject({
      kind: "approval",
      status: "pending",
      runId: task.run.id,
      sessionId: "session-1",
      toolCallId: "call",
      launchDigest: payloads(await world.events(task.id), "run.started")[0].launchDigest,
      actionClass: "shell",
      risk: "high",
      action: { input: { command: "make deploy" } },
      options: [{ id: "always", remembered: true }, { id: "yes" }, { id: "no" }],
    });
    await expect
      .poll(() => running.output.stderr, { timeout: 60_000 })
      .toMatch(new RegExp(`\\$ make deploy\n.*belay approve ${request.id}`));

    expect((await world.json("approve", request.id.slice(0, 4))).status).toBe("approved");
    expect((await running.done).json.run.reply).toBe("yes ");
    expect(await world.json("inbox")).toEqual([]);
  });

  it("shows the diff of an edit", async () => {
    const world = createWorld(asking, { data: [[edit("a.txt")]] });
    await world.detach();
    await world.pendingRequest();
    expect((await world.belay("inbox")).stdout).toContain("-old line\n  +new line");
  });

  it("takes exactly one decision of many made at once", async () => {
    const world = createWorld(asking, { data: [[shell("make")]] });
    const { id } = await world.detach();
    const request = await world.pendingRequest();
    const results = await Promise.all(
      ["approve", "reject", "approve", "reject", "approve", "reject"].map((verb) =>
        world.belay(verb, request.id, "--json"),
      ),
    );
    expect(results.map(({ code }) => code).sort()).toEqual([0, 2, 2, 2, 2, 2]);
    const { status } = results.find(({ code }) => code === 0).json;
    expect((await world.json("wait", id)).run.reply).toBe(status === "approved" ? "yes " : "no ");
    expect(world.log().filter(({ result }) => result)).toHaveLength(1);
  });

  it("gets a remembered option only from a person who names it", async () => {
    const onlyAlways = [{ optionId: "forever", name: "Always", kind: "allow_always" }];
    const world = createWorld(asking, { data: [[shell("make"), onlyAlways]] });
    expect((await world.run("--approvals", "all")).json.run.reply).toBe("cancelled ");

    const { id } = await world.detach();
    const request = await world.pendingRequest();
    expect((await world.json("approve", request.id)).error.hint).toContain("forever");
    expect((await world.belay("reject", request.id, "--option", "forever")).code).toBe(2);
    await world.belay("approve", request.id, "--option", "forever");
    expect((await world.json("wait", id)).run.reply).toBe("forever ");
  });

  it("is judged by its earlier tool call when it names only an id", async () => {
    const world = createWorld({
      turn: async (agent) => {
        await agent.update({
          sessionUpdate: "tool_call",
          toolCallId: "call",
          kind: "execute",
          rawInput: { command: "git push" },
        });
        await agent.say(await agent.ask({ title: "List files" }));
      },
    });
    expect((await world.run("--approvals", "all")).json.run.reply).toBe("no");
  });
});

describe("presets", () => {
  const data = [
    [edit("inside.txt")],
    [shell("npm test")],
    [edit("../outside.txt")],
    [edit("link/escape.txt")],
    [edit(".git")],
    [shell("git -C . push origin")],
    [{ kind: "execute", title: "git config user.name me" }],
  ];
  const worldWithLink = () => {
    const world = createWorld(asking, { data });
    symlinkSync(world.user, join(world.repository, "link"));
    commitFiles(world.repository, {});
    return world;
  };

  it.for([
    ["all", "yes yes no no no no no "],
    ["deny", "no no no no no no no "],
  ])("%s leaves nothing pending, and records each decision with its reason", async ([preset, answers]) => {
    const world = worldWithLink();
    const { json } = await world.run("--approvals", preset);
    expect(json.run.reply).toBe(answers);
    const decisions = payloads(await world.events(json.id), "request.closed");
    expect(decisions.map(({ status }) => (status === "approved" ? "yes " : "no ")).join("")).toBe(answers);
    expect(decisions[5]).toMatchObject(
      preset === "all" ? { by: "policy", reason: "it pushes to a remote" } : { by: "preset" },
    );
  });

  it.for([
    ["edits", 1],
    ["ask", 0],
  ])("%s puts the rest to a person, who may allow what policy objects to", async ([preset, automatic]) => {
    const world = worldWithLink();
    const { id } = await world.detach("--approvals", preset);
    for (let left = data.length - automatic; left > 0; left--)
      await world.belay("approve", (await world.pendingRequest()).id);
    expect((await world.json("wait", id)).run.reply).toBe("yes ".repeat(data.length));
    const deciders = payloads(await world.events(id), "request.closed").map(({ by }) => by);
    expect(deciders).toEqual(data.map((_, index) => (index < automatic ? "preset" : "person")));
  });
});

describe("questions and forms", () => {
  const eliciting = {
    turn: async (agent) => {
      const { result } = await agent.request("elicitation/create", {
        mode: "form",
        message: "Which colour?",
        requestedSchema: agent.data,
      });
      await agent.say(JSON.stringify(result));
    },
  };
  const question = {
    properties: {
      question_0: { type: "string", oneOf: [{ const: "Red" }, { const: "Blue" }] },
      question_0_custom: { type: "string" },
    },
  };
  const form = {
    properties: {
      name: { type: "string" },
      port: { type: "integer", maximum: 65535 },
      tls: { type: "boolean" },
      tags: { type: "array", items: { enum: ["a", "b"] } },
    },
    required: ["name", "port"],
  };

  it.for([
    ["question", question, ["answer", "blue"], { action: "accept", content: { question_0: "Blue" } }],
    [
      "question",
      question,
      ["answer", "a warm grey"],
      { action: "accept", content: { question_0_custom: "a warm grey" } },
    ],
    ["question", question, ["reject"], { action: "decline" }],
    [
      "form",
      form,
      ["answer", "tls=yes", "db", "5432", "tags=a,b"],
      { action: "accept", content: { name: "db", port: 5432, tls: true, tags: ["a", "b"] } },
    ],
  ])(
    "a %s waits for a person even under `all`, and the answer returns to the same turn (%#)",
    async ([kind, schema, [verb, ...values], reply]) => {
      const world = createWorld(eliciting, { data: schema });
      const { id } = await world.detach("--approvals", "all");
      const request = await world.pendingRequest();
      expect(request).toMatchObject({ kind, title: "Which colour?" });
      await world.belay(verb, request.id, ...values);
      expect(JSON.parse((await world.json("wait", id)).run.reply)).toEqual(reply);
    },
  );

  it("stay pending after an answer that does not fit", async () => {
    const world = createWorld(eliciting, { data: form });
    await world.detach();
    const { id } = await world.pendingRequest();
    expect((await world.json("answer", id, "db", "70000")).error.message).toBe("port must be at most 65535.");
    expect((await world.json("approve", id)).error.hint).toContain("belay answer");
    expect(await world.json("inbox")).toHaveLength(1);
  });
});

describe("a pending request is settled and leaves the inbox", () => {
  const script = {
    turn: async (agent) => {
      const reply = agent.request("elicitation/create", {
        message: "Name?",
        requestedSchema: { properties: { name: { type: "string" } } },
      });
      const withdrawal = { method: "$/cancel_request", params: { requestId: "agent-0" } };
      const ended = agent
        .gate("end")
        .then(() => (agent.data === "withdraw" ? agent.send(withdrawal).then(() => reply) : "ended"));
      if ((await Promise.race([reply, ended])) === "ended" && agent.data === "exit") process.exit(1);
    },
  };

  it.for([
    ["the agent ends its turn", "completed", (world) => world.openGate("end")],
    ["the agent withdraws it", "completed", (world) => world.openGate("end"), "withdraw"],
    ["the agent dies", "recovery-required", (world) => world.openGate("end"), "exit"],
    ["the supervisor is killed", "recovery-required", (_, task) => killHard(task.run.supervisorPid)],
    ["the user stops the run", "interrupted", (world, task) => world.belay("stop", task.id)],
  ])("when %s", async ([, state, end, data]) => {
    const world = createWorld(script, { data });
    const task = await world.detach();
    const request = await world.pendingRequest();
    await end(world, task);
    expect((await world.json("wait", task.id)).run.state).toBe(state);
    expect(await world.json("inbox")).toEqual([]);
    expect((await world.json("answer", request.id, "late")).error.message).toContain("already cancelled");
  });

  it("when it expires, and the agent is told that it was cancelled", async () => {
    const world = createWorld(asking, { data: [[shell("make")]], settings: { timeouts: { request: "100ms" } } });
    const { json } = await world.run();
    expect(json.run.reply).toBe("cancelled ");
    expect(payloads(await world.events(json.id), "request.closed")).toMatchObject([{ status: "expired" }]);
  });

  it("after the cancel, so that the agent does not take the answer for a reason to go on", async () => {
    const world = createWorld(asking, { data: [[shell("make")]] });
    const { id } = await world.detach();
    await world.pendingRequest();
    await world.belay("stop", id);
    expect(world.log().slice(-2)).toMatchObject([
      { method: "session/cancel" },
      { result: { outcome: { outcome: "cancelled" } } },
    ]);
  });
});
