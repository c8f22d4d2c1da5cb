import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { filesHolding, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const SECRET = "plum-orchard-wheelbarrow";
const setting = { env: { FAKE_API_KEY: SECRET }, passed: ["FAKE_API_KEY"] };

describe("a secret", () => {
  it("is neither stored nor shown, wherever the agent puts it", async () => {
    const world = createWorld(
      {
        turn: async (agent) => {
          const secret = process.env.FAKE_API_KEY;
          // Belay stores all that came before a request, and its preset then allows this one.
          const pause = () => agent.ask({ toolCallId: "pause", kind: "edit", locations: [{ path: "README.md" }] });
          const output = (text) => ({
            sessionUpdate: "tool_call_update",
            toolCallId: "t",
            content: [{ type: "content", content: { type: "text", text } }],
          });
          for (const piece of `key ${secret} and ghp_${"wheelbarrow".repeat(3)}.`.match(/.{1,7}/g))
            await agent
              .say(piece)
              .then(() => agent.think(piece))
              .then(pause);
          await agent.update({
            sessionUpdate: "tool_call",
            toolCallId: "t",
            title: secret,
            rawInput: { [secret]: secret, password: "wheelbarrow" },
          });
          await agent.update(output(secret.slice(0, -1))).then(pause);
          await agent.update(output(secret));
          await agent.update({
            sessionUpdate: "tool_call_update",
            toolCallId: "t",
            status: "completed",
            rawOutput: { bytes: [...Buffer.from(secret)] },
          });
          await agent.update({ sessionUpdate: "novel", long: "x".repeat(500) + secret });
          await agent.raw(`banner ${secret}\n`);
          console.error(secret + "y".repeat(8192 - 18));
          agent.log(
            await agent.ask({ kind: "execute", title: secret, rawInput: { command: `login ${secret}` } }, [
              { optionId: secret, kind: "allow_once" },
            ]),
          );
          agent.fail(-32603, `bad key ${secret}`);
        },
      },
      setting,
    );
    const running = world.start(["run", "work", "--approvals", "edits"]);
    const { id, taskId } = await world.pendingRequest();
    const outputs = [await world.belay("inbox"), await world.belay("approve", id, "--json"), await running.done];
    for (const args of [["show"], ["logs"], ["logs", "--json"]]) outputs.push(await world.belay(...args, taskId));

    for (const { stdout, stderr } of outputs) expect(stdout + stderr).not.toMatch(/orchard|wheelbar|119,104,101/);
    expect([...filesHolding(world.home, "orchard"), ...filesHolding(world.home, "wheelbar")]).toEqual([]);
    expect((await world.show(taskId)).run.reply).toMatch(/^key \w{0,4}\[redacted] and ghp_\w{0,4}\[redacted]\.$/);
    // The agent got its own option id back, not a placeholder.
    expect(world.log().at(-1).note).toBe(SECRET);
  });

  it("in a prompt or an answer reaches the agent exactly, and is erased once sent", async () => {
    const world = createWorld(
      {
        turn: (agent) =>
          agent
            .request("elicitation/create", {
              message: "Key?",
              requestedSchema: { properties: { key: { type: "string" } } },
            })
            .then(() => {}),
      },
      setting,
    );
    const task = await world.json("run", `use ${SECRET}`, "--detach");
    await world.json("send", task.id, `again ${SECRET}`, "--detach");
    for (const _ of [1, 2]) await world.belay("answer", (await world.pendingRequest()).id, SECRET);
    await world.belay("wait", task.id);

    expect(world.prompts()).toEqual([`use ${SECRET}`, `again ${SECRET}`]);
    expect(world.log().flatMap(({ result }) => result?.content.key ?? [])).toEqual([SECRET, SECRET]);
    expect({ title: task.title, branch: task.branch }).toEqual({
      title: "use [redacted]",
      branch: `belay/${task.id}-use-redacted`,
    });
    expect(filesHolding(world.home, "orchard")).toEqual([]);
  });

  it("that only the sender of a queued follow-up knows is masked in the agent's echo", async () => {
    const world = createWorld({ turn: (agent, prompt) => agent.gate("go").then(() => void agent.say(prompt)) });
    const { id } = await world.detach();
    await world.start(["send", id, `use ${SECRET}`, "--detach"], { env: { PGPASSWORD: SECRET } }).done;
    world.openGate("go");
    expect((await world.json("wait", id)).run.reply).toEqual("use [redacted]");
    expect(filesHolding(world.home, "orchard")).toEqual([]);
  });

  it("that was erased is never replaced by its placeholder in a retry", async () => {
    const world = createWorld({ turn: () => "refusal" }, setting);
    const { id } = await world.json("run", `use ${SECRET}`);
    expect((await world.json("retry", id)).error.code).toEqual("prompt-erased");
    expect(world.prompts().length).toEqual(1);
  });

  it("in a session id is left out, so the session cannot be resumed", async () => {
    const world = createWorld(
      { methods: { "session/new": () => ({ sessionId: `s-${process.env.FAKE_API_KEY}` }) } },
      setting,
    );
    const { code, json } = await world.run();
    expect(code).toEqual(0);
    expect((await world.json("send", json.id, "more")).run.error.code).toEqual("session-lost");
    expect(world.received("session/load")).toEqual([]);
    expect(filesHolding(world.home, "orchard")).toEqual([]);
  });

  it("in the runtime's own .env file is masked in the diff and in a later check", async () => {
    const world = createWorld({ turn: (agent) => agent.write("copy.txt", agent.data) }, { data: SECRET });
    writeFiles(world.agentFolder, { ".env": `OWN_API_KEY=${SECRET}\n` });
    world.configure({ runtimes: { fake: { ...world.fake, statePaths: [world.agentFolder] } } });
    const { id } = (await world.run("--check", "cat copy.txt")).json;
    await world.belay("check", id);
    const shown = (await world.belay("diff", id)).stdout + JSON.stringify(await world.events(id));
    expect(shown).toContain("copy.txt");
    expect(shown).not.toContain(SECRET);
  });

  it("stays exact in the files, and is masked in the diff and in a check's output", async () => {
    const world = createWorld({ turn: (agent) => agent.write("key.txt", `${process.env.FAKE_API_KEY}\n`) }, setting);
    const { json } = await world.run("--check", "cat key.txt");
    expect(filesHolding(world.home, SECRET)).toEqual([`${json.worktree}/key.txt`]);
    expect(payloads(await world.events(json.id), "check.output")).toMatchObject([{ text: "[redacted]\n" }]);
    expect(await world.belay("diff", json.id)).toMatchObject({
      stdout: expect.stringContaining("+[redacted]"),
      stderr: expect.stringContaining("masked"),
    });
  });
});
