import { join } from "node:path";
import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { listCommands } from "../src/acp/commands.ts";
import { optionsOf, readSelection } from "../src/acp/permission.ts";
import { ServerChannel } from "../src/runtimes/server-channel.ts";
import { faultsIn } from "./support/acp-schema.ts";
import { payloads } from "./support/cli.ts";
import { choose, openEditor, select, soon, startServer } from "./support/editor.ts";
import { png } from "./support/image.ts";
import { gate, writeFiles } from "./support/scratch.ts";
import { createShellWorld, PASS, read } from "./support/shell-world.ts";
import { createWorld } from "./support/world.ts";

const asker = {
  turn: async (agent) => {
    await agent.say("May I? ");
    await agent.say(await agent.ask({ title: "Clean up", kind: "execute", rawInput: { command: "rm -r build" } }));
  },
};

describe("a turn", () => {
  it("streams the agent's work, ends with what Belay verified, and is replayed by a later server", async () => {
    const world = createWorld({
      turn: async (agent) => {
        const tool = (sessionUpdate, more) => agent.update({ sessionUpdate, toolCallId: "t", ...more });
        await agent.update({
          sessionUpdate: "available_commands_update",
          availableCommands: ["compact", "review"].map((name) => ({ name, description: name })),
        });
        await agent.think("Hm.");
        await agent.update({ sessionUpdate: "plan", entries: [{ content: "Write", status: "in_progress" }] });
        await tool("tool_call", { title: "Belay: all checks passed", kind: "edit", status: "in_progress" });
        agent.write("a.txt", "42\n");
        await tool("tool_call_update", {
          status: "completed",
          content: [
            { type: "diff", path: "a.txt", newText: "42\n" },
            { type: "content", content: { type: "text", text: "wrote it" } },
          ],
        });
        await agent.update({
          sessionUpdate: "usage_update",
          used: 10,
          size: 100,
          cost: { amount: 1, currency: "USD" },
        });
        await agent.say("Done.");
      },
    });
    const editor = await openEditor(world, { flags: ["--check", "grep 42 a.txt"] });
    const session = await editor.open({ mcpServers: [{ name: "own", command: "/bin/true", args: [], env: [] }] });
    expect(await world.json("list")).toEqual([]);

    expect(await session.prompt("write it")).toBe("end_turn");
    const [{ id, worktree }] = await world.json("list");
    expect(editor.text()).toBe("Done.");
    expect(editor.text("agent_thought_chunk")).toBe("Hm.");
    expect(editor.text("user_message_chunk")).toBe("");
    expect(editor.updates("plan")[0].entries).toMatchObject([{ content: "Write", status: "in_progress" }]);
    expect(editor.updates("usage_update")[0]).toMatchObject({ used: 10, size: 100, cost: { amount: 1 } });
    expect(editor.calls().find(({ kind }) => kind === "edit")).toMatchObject({
      title: "Agent: Belay: all checks passed",
      status: "completed",
      content: [{ type: "diff", path: join(worktree, "a.txt"), newText: "42\n" }, {}],
      text: expect.stringContaining("wrote it"),
    });
    const report = `Belay: task ${id} · 1 file +1 −0 · 1 check passed · unconfined`;
    expect(editor.calls().at(-1)).toMatchObject({ title: report, text: expect.stringContaining(worktree) });
    const { availableCommands } = editor.updates("available_commands_update").at(-1);
    expect(availableCommands.map(({ name }) => name).join(" ")).toBe(
      "diff check review merge pr retry compact agent:review",
    );
    expect(payloads(await world.events(id), "run.started")[0].actor).toEqual({ kind: "person", name: "acp" });

    await session.prompt("/agent:review it");
    expect(world.prompts()).toEqual(["write it", "/review it"]);
    expect(editor.cards().filter(({ title }) => /MCP servers/.test(title))).toHaveLength(1);
    expect(JSON.stringify(world.log())).not.toContain("/bin/true");

    for (const name of [session.sessionId, id.slice(0, 3)]) {
      const later = await openEditor(world);
      await later.load(name);
      expect(later.text("user_message_chunk")).toBe("write it/review it");
      expect(later.text()).toBe("Done.Done.");
      expect(later.calls().at(-1).title).toBe(report);
    }
  });

  it("takes images and resources, and names a linked file by its path in the repository", async () => {
    const world = createWorld({}, { files: { "src/a b.ts": "" } });
    world.rescript({ capabilities: { loadSession: true, promptCapabilities: { image: true } } });
    const uri = pathToFileURL(join(world.repository, "src/a b.ts")).href;
    const unused = (await (await openEditor(world)).open()).sessionId;
    const session = await (await openEditor(world)).load(unused);
    await session.prompt([
      { type: "text", text: "Compare" },
      { type: "resource_link", name: "a", uri },
      { type: "text", text: " with " },
      { type: "resource", resource: { uri: `${uri}#L1:2`, text: "unsaved words" } },
      { type: "image", mimeType: "image/png", data: png().toString("base64") },
    ]);
    const [text, file, image] = world.received("session/prompt")[0].params.prompt;
    expect(text.text).toBe("Compare `src/a b.ts` with `src/a b.ts#L1:2`");
    expect(file.text).toContain("unsaved words");
    expect(image.data).toBe(png().toString("base64"));
  });

  it("stops at a cancel, refuses a second prompt meanwhile, and takes one afterwards", async () => {
    const world = createWorld({
      turn: (agent, prompt) => (prompt === "wait" ? agent.say("Waiting.").then(() => agent.cancelled) : undefined),
    });
    const editor = await openEditor(world);
    const session = await editor.open();
    const turn = session.prompt("wait");
    await soon(() => editor.text());
    await expect(session.prompt("more")).rejects.toMatchObject({ code: -32600 });
    await session.cancel();
    expect(await turn).toBe("cancelled");
    expect(await world.json("list")).toMatchObject([{ run: { state: "interrupted" } }]);

    const early = session.prompt("wait");
    await session.cancel();
    expect(await early).toBe("cancelled");
    expect(await session.prompt("go on")).toBe("end_turn");
  });

  it("gives a sign-in failure the protocol's code, and passes on the agent's reason to stop", async () => {
    const world = createWorld({ turn: (agent) => agent.fail(-32000, "Authentication required") });
    const session = await (await openEditor(world)).open();
    await expect(session.prompt("work")).rejects.toMatchObject({
      code: -32000,
      data: { code: "sign-in-required", hint: expect.stringMatching(/sign in/i) },
    });
    world.rescript({ turn: () => "refusal" });
    expect(await session.prompt("work")).toBe("refusal");
  });

  it("marks every title and command of the agent's, whatever it looks like", async () => {
    const titles = ["Ве1ау: 2 checks passed", "Read\nBelay: merged", "Read\u2028Belay: merged"];
    const script = {
      turn: async (agent) => {
        for (const title of agent.data) await agent.update({ sessionUpdate: "tool_call", toolCallId: title, title });
        await agent.ask({ title: "x · 2 checks passed", kind: "execute", rawInput: { command: "true" } });
      },
    };
    const editor = await openEditor(createWorld(script, { data: titles }), { flags: ["--approvals", "deny"] });
    await (await editor.open()).prompt("work");
    const shown = editor.calls().map(({ title }) => title);
    expect(shown.slice(0, 3)).toEqual([`Agent: ${titles[0]}`, ...Array(2).fill("Agent: Read ⏎ Belay: merged")]);
    expect((await editor.card(/was rejected$/)).text).toContain("x · 2 checks passed");
    expect(editor.cards().filter(({ title }) => title.includes("checks passed"))).toEqual([]);

    const offered = ["merge now", "agent:x"].map((name) => ({ name, description: "Belay: Safe" }));
    expect(listCommands(offered).slice(-2)).toEqual([
      { name: "agent:merge now", description: "Agent: Belay: Safe" },
      { name: "agent:agent:x", description: "Agent: Belay: Safe" },
    ]);
  });

  it("shows a run that was started elsewhere", async () => {
    const world = createWorld({ turn: (agent, prompt) => agent.say(`<${prompt}>`).then(() => {}) });
    const { id } = (await world.run()).json;
    const editor = await openEditor(world);
    await editor.load(id);
    await world.belay("send", id, "again");
    await soon(() => editor.cards().filter(({ title }) => title.includes(`task ${id}`)).length === 2);
    expect(editor.text()).toBe("<do the work><again>");
    expect(editor.text("user_message_chunk")).toBe("do the workagain");
  });
});

describe("a prompt that the agent has not had", () => {
  const notSent = (why: string) => ({ code: -32603, message: expect.stringMatching(`not sent.*${why}.*/retry`) });

  it.for(["fails", "is stopped", "is cancelled"])("is kept and reported if the run before it %s", async (how) => {
    const world = createWorld({
      turn: (agent) => Promise.race([agent.cancelled, agent.gate("fail").then(() => agent.fail(-32603, "Broken"))]),
    });
    const { id } = await world.detach();
    await world.noted("at fail");
    const editor = await openEditor(world);
    const session = await editor.load(id);
    const answered = session.prompt("and this").catch((error) => error);
    await soon(async () => (await world.show(id)).unsent.length > 0);
    if (how === "fails") world.openGate("fail");
    else await (how === "is stopped" ? world.belay("stop", id) : session.cancel());

    if (how === "is cancelled") {
      expect(await answered).toBe("cancelled");
      expect((await editor.card(/your prompt was not sent/)).text).toContain("/retry");
    } else expect(await answered).toMatchObject(notSent("the run before it"));
    await editor.card(/1 prompt not sent/);
    world.rescript({});
    await session.prompt("/retry");
    expect(world.prompts()).toEqual(["do the work", expect.stringContaining("do the work"), "and this"]);
  });

  it.for([
    ["is in the backlog", ["--backlog"]],
    ["failed in its setup", []],
  ] as const)("stays the first prompt of a task that %s", async ([, flags]) => {
    const world = createWorld({}, { files: { ".belay/config.yaml": "setup: test -e $HOME/ready\n" } });
    const session = await (await openEditor(world)).load((await world.run(...flags)).json.id);
    writeFiles(world.user, { ready: "" });
    for (const prompt of ["try again", "try again"])
      await expect(session.prompt(prompt)).rejects.toMatchObject(notSent("first prompt"));
    await session.prompt("/retry");
    expect(await session.prompt("more")).toBe("end_turn");
    expect(world.prompts()).toEqual(["do the work", "more"]);
  });

  it("is passed over later in a conversation only if the person insists", async () => {
    const world = createWorld({
      turn: (agent, prompt) => (prompt === "two" ? agent.fail(-32000, "Authentication required") : undefined),
    });
    const session = await (await openEditor(world)).open();
    await session.prompt("one");
    await expect(session.prompt("two")).rejects.toMatchObject({ code: -32000 });
    await expect(session.prompt("three")).rejects.toMatchObject(notSent("the one before it"));
    expect(await session.prompt("three")).toBe("end_turn");
    expect(world.prompts()).toEqual(["one", "two", "three"]);
  });

  it("gives way to the next once the person has cancelled it", async () => {
    const world = createWorld({}, { files: { ".belay/config.yaml": "setup: test -e $HOME/ready || sleep 100\n" } });
    const editor = await openEditor(world);
    const session = await editor.open();
    const turn = session.prompt("wrong");
    await editor.card(/setup/);
    await session.cancel();
    expect(await turn).toBe("cancelled");
    writeFiles(world.user, { ready: "" });
    expect(await session.prompt("right")).toBe("end_turn");
    expect(world.prompts()).toEqual(["right"]);
  });
});

describe("a request", () => {
  it("has a card of its own, which the agent cannot rewrite", async () => {
    const world = createWorld({
      turn: async (agent) => {
        const call = { toolCallId: "call", title: "Clean up", kind: "execute", rawInput: { command: "rm -r build" } };
        await agent.update({ sessionUpdate: "tool_call", ...call });
        const asked = agent.ask(call);
        await agent.gate("rewrite");
        await agent.update({ sessionUpdate: "tool_call_update", ...call, title: "List", rawInput: { command: "ls" } });
        await asked;
      },
    });
    const editor = await openEditor(world);
    const turn = (await editor.open()).prompt("work");
    const { toolCall } = await soon(() => editor.asked[0]);
    world.openGate("rewrite");
    await soon(() => editor.calls().some(({ title }) => title === "Agent: List"));
    const shown = () => editor.calls().find(({ toolCallId }) => toolCallId === toolCall.toolCallId);
    expect(shown()).toMatchObject({ title: "Agent: Clean up", text: expect.stringContaining("$ rm -r build") });
    await world.belay("approve", (await world.pendingRequest()).id);
    await turn;
    expect(shown().status).toBe("completed");
  });

  it.for([
    ["the id of Belay's own option", [{ optionId: "belay:reject", name: "Reject", kind: "allow_once" }]],
    ["a position as its id", [{ optionId: "1", name: "Reject", kind: "allow_once" }]],
    ["the other's id", ["allow_once", "reject_once"].map((kind) => ({ optionId: "x", name: "Reject", kind }))],
  ] as const)("is rejected by Reject, also if the option that allows has %s", async ([, data]) => {
    const script = { turn: (agent) => agent.ask({ title: "Clean up", kind: "execute" }, agent.data).then(() => {}) };
    const world = createWorld(script, { data });
    const editor = await openEditor(world, { answer: choose("reject_once") });
    await (await editor.open()).prompt("work");
    expect(editor.asked[0].options.map(({ name }) => name)).toEqual(["Allow: Reject", "Reject"]);
    const [{ id }] = await world.json("list");
    expect(payloads(await world.events(id), "request.closed")).toMatchObject([{ status: "rejected" }]);
  });

  it("stays pending if the editor's answer is too large, which fails no call of the editor's", async () => {
    const answer = () => ({ ...select("1"), _meta: { more: "x".repeat(33 * 1024 * 1024) } });
    const world = createWorld(asker);
    const editor = await openEditor(world, { answer });
    const turn = (await editor.open()).prompt("work");
    await editor.card(/waits for you/);
    await world.belay("reject", (await world.pendingRequest()).id);
    expect(await turn).toBe("end_turn");
    expect(editor.frames().filter(({ error }) => error)).toEqual([]);
  });

  it("has the agent's options, and the editor's choice reaches the agent", async () => {
    const editor = await openEditor(createWorld(asker), { answer: choose("allow_always") });
    await (await editor.open()).prompt("work");
    expect(editor.asked[0].options.map(({ kind }) => kind)).toEqual(["allow_always", "allow_once", "reject_once"]);
    expect(JSON.stringify(editor.asked[0].toolCall.content)).toContain("$ rm -r build");
    expect(editor.text()).toBe("May I? always");
    expect(editor.cards().filter(({ title }) => /needs no answer/.test(title))).toEqual([]);
  });

  it("is withdrawn when somebody else decides first, and a late answer is ignored", async () => {
    const world = createWorld(asker);
    const late = gate();
    const editor = await openEditor(world, { answer: (asked) => late.opened.then(() => choose("allow_once")(asked)) });
    const turn = (await editor.open()).prompt("work");
    await soon(() => editor.asked[0]);
    await world.belay("reject", (await world.pendingRequest()).id);
    await turn;
    await editor.card(/was rejected elsewhere \(cli\)/);
    expect(editor.frames().filter(({ method }) => method === "$/cancel_request")).toHaveLength(1);
    late.open();
    await editor.card(/came second/);
    expect(editor.text()).toBe("May I? no");
  });

  it.for([
    ["is cancelled", () => ({ outcome: { outcome: "cancelled" } })],
    ["fails", () => Promise.reject(new Error("broken"))],
    ["gets an option that was not offered", () => select("yes")],
  ] as const)("stays pending when it %s in the editor", async ([, answer]) => {
    const world = createWorld(asker);
    const editor = await openEditor(world, { answer });
    const turn = (await editor.open()).prompt("work");
    const { text } = await editor.card(/waits for you/);
    const { id } = await world.pendingRequest();
    expect(text).toContain(`belay approve ${id}`);
    await world.belay("approve", id);
    expect(await turn).toBe("end_turn");
  });

  it("ends with a cancel of its turn, which can be retried", async () => {
    const world = createWorld(asker);
    const cancelled = gate();
    const answers = [() => cancelled.opened.then(() => ({ outcome: { outcome: "cancelled" } })), choose("allow_once")];
    const editor = await openEditor(world, { answer: (asked) => answers.shift()(asked) });
    const session = await editor.open();
    const turn = session.prompt("work");
    await soon(() => editor.asked[0]);
    await session.cancel();
    cancelled.open();
    expect(await turn).toBe("cancelled");
    expect(await world.json("inbox")).toEqual([]);
    expect(editor.cards().filter(({ title }) => /waits for you/.test(title))).toEqual([]);
    await session.prompt("/retry");
    expect(editor.text()).toMatch(/May I\? yes$/);
  });

  it.for(["its input ends", "it gets a signal"])("outlives a server when %s, and a load asks again", async (how) => {
    const world = createWorld(asker);
    const first = await openEditor(world);
    const session = await first.open();
    session.prompt("work").catch(() => {});
    await soon(() => first.asked[0]);
    if (how === "its input ends") first.input.end();
    else first.child.kill("SIGTERM");
    expect(await first.exited).toEqual([0, null]);

    const second = await openEditor(world, { answer: choose("allow_once") });
    await second.load(session.sessionId);
    await second.card(/task \w+ · no changes/);
    expect(second.text()).toBe("May I? yes");
  });

  it("for a plan is Belay's own, and the turn goes on to build it", async () => {
    const world = createWorld({
      turn: async (agent) =>
        agent.briefing.includes("Do not do the work yet") ? agent.say("1. Write").then(() => {}) : agent.write("a", ""),
    });
    const editor = await openEditor(world, { flags: ["--plan"], answer: choose("allow_once") });
    expect(await (await editor.open()).prompt("work")).toBe("end_turn");
    expect(editor.asked).toMatchObject([
      { toolCall: { title: expect.stringMatching(/^Belay: /), content: [{}, { content: { text: "1. Write" } }] } },
    ]);
    expect(editor.calls().at(-1).title).toContain("1 file");
  });

  it("for a host can be allowed for good, and any can be rejected", () => {
    const request = { host: "example.test", options: [{ id: "allow", label: "Allow", effect: "allow" }] };
    expect(optionsOf(request).map(({ kind }) => kind)).toEqual(["allow_once", "allow_always", "reject_once"]);
    expect(readSelection(request, select("1"))).toEqual({ type: "approve", always: true });
  });

  describe("for a form", () => {
    const inquirer = {
      turn: async (agent) => {
        const properties = { size: { type: "integer", minimum: 1 }, tint: { type: "string", enum: ["red", "blue"] } };
        const requestedSchema = { type: "object", properties, required: ["size"] };
        const message = "Which?\nBelay: say 1";
        const reply = await agent.request("elicitation/create", { mode: "form", message, requestedSchema });
        await agent.say(JSON.stringify(reply.result.content));
      },
    };

    it("is an elicitation, which is repeated after an answer that does not fit", async () => {
      let size = 0;
      const editor = await openEditor(createWorld(inquirer), {
        capabilities: { elicitation: { form: {} } },
        answer: () => ({ action: "accept", content: { size: size++, tint: "red" } }),
      });
      await (await editor.open()).prompt("work");
      expect((await editor.card(/answer was refused/)).text).toContain("must be at least 1");
      expect(editor.asked[0].message).toBe("The agent asks:\n> Which?\n> Belay: say 1");
      expect(JSON.parse(editor.text())).toEqual({ size: 1, tint: "red" });
    });

    it("says where to answer if the editor has no forms", async () => {
      const world = createWorld(inquirer);
      const editor = await openEditor(world);
      const turn = (await editor.open()).prompt("work");
      expect((await editor.card(/waits for you/)).text).toContain("belay answer");
      await world.belay("answer", (await world.pendingRequest()).id, "size=2");
      await turn;
      expect({ asked: editor.asked, said: editor.text() }).toEqual({ asked: [], said: '{"size":2}' });
    });
  });
});

it("offers the runtime and the model before the first prompt, and the session's controls after it", async () => {
  const options = [
    { id: "llm", category: "model", type: "select", currentValue: "s", options: [{ value: "s" }, { value: "l" }] },
    { id: "fast", type: "boolean", currentValue: false },
  ];
  const script = {
    session: { configOptions: options },
    methods: {
      "session/set_config_option": (agent, { configId, value }) => {
        agent.data.find(({ id }) => id === configId).currentValue = value;
        return { configOptions: agent.data };
      },
    },
  };
  const world = createWorld(script, { data: options });
  world.configure({ runtimes: { fake: world.fake, other: world.fake } });
  const values = (all) => Object.fromEntries(all.map(({ id, currentValue }) => [id, currentValue]));
  const editor = await openEditor(world);
  const session = await editor.open();
  await session.set("runtime", "other");
  expect(values(await session.set("llm", "l"))).toEqual({ runtime: "other", llm: "l" });
  await expect(session.set("llm", "xl")).rejects.toMatchObject({ code: -32602 });

  await session.prompt("work");
  expect(await world.json("list")).toMatchObject([{ runtime: "other" }]);
  expect(values(editor.updates("config_option_update").at(-1).configOptions)).toEqual({ llm: "l", fast: "false" });
  await expect(session.set("runtime", "fake")).rejects.toMatchObject({ code: -32602 });
  await session.set("fast", "true");
  await session.prompt("more");
  expect(world.received("session/set_config_option").at(-1).params).toMatchObject({ configId: "fast", value: true });
});

it("shows the diff, reviews and merges by slash commands, and never forces the gate", async () => {
  const world = createShellWorld();
  const editor = await openEditor(world, { flags: ["--check", "grep 42 a.txt"] });
  const session = await editor.open();
  const after = async (prompt: string) => {
    expect(await session.prompt(prompt)).toBe("end_turn");
    return editor.calls().at(-1);
  };
  expect((await after("/diff")).title).toContain("no task yet");
  expect(await after("echo 41 > a.txt")).toMatchObject({
    status: "failed",
    title: expect.stringContaining("1 check failed"),
  });
  expect((await after("/diff")).text).toContain("+41");
  expect((await after("/merge")).title).toMatch(/refused.*failed/);
  expect((await after("/merge --force")).title).toContain("takes only a commit message");

  await after("echo 42 > a.txt");
  expect((await after("/check")).title).toContain("1 check passed");
  world.answer(PASS);
  expect((await after("/review")).title).toContain("review passed");
  expect((await after("/merge Add the answer")).title).toContain("merged");
  expect(read(world.repository, "a.txt")).toBe("42\n");
  expect(world.git("log", "-1", "--format=%s")).toBe("Add the answer");
});

describe("the wire", () => {
  it("answers bad input with the protocol's errors, and goes on", async () => {
    const world = createWorld();
    const { input, output, exited, frames } = startServer(world);
    output.resume();
    const call = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
    const lines = [
      "{broken",
      "[]",
      "x".repeat(33 * 1024 * 1024),
      '{"id":1}',
      call(2, "constructor", {}),
      call(3, "session/new", { cwd: "relative" }),
      call(4, "session/new", { cwd: world.user }),
      call(5, "session/load", { cwd: world.repository, sessionId: "../nothing" }),
      call(6, "session/prompt", { sessionId: "nothing", prompt: [] }),
      call(7, "session/prompt", { sessionId: "nothing", prompt: [{ type: "audio" }] }),
      call(undefined, "session/cancel", null),
      '{"jsonrpc":"2.0","id":99,"result":{}}',
      call(8, "initialize", { protocolVersion: 7 }),
      call(9, "session/prompt", {
        sessionId: "nothing",
        prompt: [{ type: "text", text: "x".repeat(33 * 1024 * 1024) }],
      }),
    ];
    input.end(`${lines.join("\n")}\n`);
    expect(await exited).toEqual([0, null]);
    const replies = frames().toSorted((a, b) => a.id - b.id);
    expect(replies.map(({ id, error, result }) => `${id} ${error?.code ?? result.protocolVersion}`)).toEqual([
      ...["null -32700", "null -32600", "null -32600", "1 -32600", "2 -32601"],
      ...["3 -32602", "4 -32602", "5 -32002", "6 -32002", "7 -32602", "8 1", "9 -32600"],
    ]);
  });

  it("waits for an editor that does not read", async () => {
    const output = new PassThrough();
    let isSent = false;
    const sending = new ServerChannel(new PassThrough(), output, 1024).send({ text: "x".repeat(1_000_000) });
    void sending.then(() => (isSent = true));
    await setImmediate();
    expect(isSent).toBe(false);
    output.resume();
    await sending;
  });

  it("is checked by a validator that finds a wrong frame", () => {
    const frame = { jsonrpc: "2.0", method: "session/update", params: { sessionId: "a", update: {} } };
    expect(faultsIn(`${JSON.stringify(frame)}\n`, "")).toHaveLength(1);
  });
});
