import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { createWorld, isRunning } from "./support/world.ts";

describe("what an agent writes", () => {
  it("keeps banners, escape codes and stray JSON as diagnostics, and goes on", async () => {
    const world = createWorld({
      start: (agent) => agent.raw("Welcome to Agent 3000\n"),
      turn: async (agent) => {
        await agent.raw('\x1b[2J\x1b[31mloading\n{"level":"info","id":2}\n[1,2]\nnull\n{broken\r\n\n');
        await agent.raw("\x1b]0;title\x07");
        await agent.say("done");
      },
    });
    const { code, json } = await world.run();
    expect({ code, reply: json.run.reply }).toEqual({ code: 0, reply: "done" });
    const diagnostics = payloads(await world.events(json.id), "agent.diagnostic")
      .map(({ text }) => text)
      .join("");
    for (const text of ["Welcome to Agent 3000", "loading", '{"level":"info","id":2}', "[1,2]", "{broken", "0;title"]) {
      expect(diagnostics).toContain(text);
    }
  });

  it("gives exact text when frames arrive cut at every byte", async () => {
    const data = "é 日本語 👩‍👩‍👧 \u2028\u2029\u0000\ufeff\r\n\\n end";
    const world = createWorld(
      {
        turn: async (agent) => {
          const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: agent.data } };
          for (const byte of Buffer.from(
            agent.frame({ method: "session/update", params: { sessionId: agent.sessionId, update } }),
          )) {
            await agent.raw(Buffer.from([byte]));
          }
          await agent.say("\ud83d");
          await agent.think("between the halves of one character");
          await agent.say("\ude00");
        },
      },
      { data },
    );
    expect((await world.run()).json.run.reply).toBe(`${data}😀`);
  });

  it("handles a 20 MB frame", async () => {
    const world = createWorld({ turn: (agent) => agent.say("0123456789".repeat(2_000_000)).then(() => {}) });
    const { code, json } = await world.run();
    expect(code).toBe(0);
    expect(json.run.reply === "0123456789".repeat(2_000_000)).toBe(true);
  });

  it("fails the run on endless bytes with no newline, having read little more than the limit", async () => {
    const world = createWorld({
      turn: async (agent) => {
        for (let megabytes = 1; !(await agent.raw(Buffer.alloc(1024 * 1024, "x"))); megabytes++) agent.log(megabytes);
      },
    });
    const { code, json } = await world.run();
    expect(code).toEqual(1);
    expect(json.run.state).toEqual("failed");
    expect(json.run.error.code).toEqual("frame-too-large");
    expect(json.run.error.message).toContain("32 MiB");
    expect(world.log().at(-1).note).toBeLessThan(35);
    expect(isRunning(world.log().at(-1).pid)).toBe(false);
  });

  it("journals and shows what it does not know, and answers every request", async () => {
    const world = createWorld({
      turn: async (agent) => {
        await agent.update({ sessionUpdate: "hologram", shape: "cube" });
        await agent.update({ sessionUpdate: "plan", entries: "not a list" });
        await agent.update({
          sessionUpdate: "tool_call",
          toolCallId: "t",
          title: "Teleport",
          kind: "teleport",
          status: "completed",
        });
        await agent.send({ method: "_vendor/ping", params: { n: 1 } });
        for (const method of ["_vendor/question", "fs/read_text_file", "terminal/create"]) {
          await agent.say(`${(await agent.request(method, {})).error.code} `);
        }
        await agent.say(
          `${(await agent.request("elicitation/create", { mode: "url", url: "https://example.com" })).error.code} `,
        );
        await agent.say(JSON.stringify((await agent.request("session/request_permission", {})).result));
      },
    });
    const { json } = await world.run("--approvals", "all");
    expect(json.run.reply).toMatch(/^-32601 -32601 -32601 -32602 {"outcome":{"outcome":"cancelled"}/);
    const events = await world.events(json.id);
    expect(events.find(({ kind }) => kind === "agent.unknown")?.raw).toEqual({
      sessionUpdate: "hologram",
      shape: "cube",
    });
    expect(events.find(({ kind }) => kind === "tool.finished")).toMatchObject({
      payload: { toolKind: "other" },
      raw: { kind: "teleport" },
    });
    const { stdout } = await world.belay("logs", json.id);
    for (const name of ["hologram", "plan", "Teleport", "_vendor/ping", "_vendor/question"])
      expect(stdout).toContain(name);
  });

  it("shows a permission request that has no title, and answers it", async () => {
    const world = createWorld({ turn: async (agent) => void (await agent.say(await agent.ask({ toolCallId: "t7" }))) });
    const { id } = await world.detach();
    const request = await world.pendingRequest();
    expect(request.title).toBe("Unnamed tool call t7");
    await world.belay("approve", request.id);
    expect((await world.json("wait", id)).run.reply).toBe("yes");
  });

  it("lets no escape code of an agent's reach the terminal", async () => {
    const world = createWorld({
      turn: async (agent) => {
        const title = "\x1b]0;owned\x07\x9b2J\u202eevil\rhidden";
        await agent.say(title);
        await agent.update({ sessionUpdate: "tool_call", toolCallId: "t", title, status: "completed" });
        agent.write(`${title}.txt`, "");
        await agent.ask({ title, kind: "execute", rawInput: { command: title } });
      },
    });
    const running = world.start(["run", "\x1b[31mred"]);
    const request = await world.pendingRequest();
    const outputs = [await world.belay("inbox"), await world.belay("reject", request.id), await running.done];
    for (const args of [
      ["list"],
      ["show", request.taskId],
      ["logs", request.taskId],
      ["logs", request.taskId, "--json"],
    ]) {
      outputs.push(await world.belay(...args));
    }
    for (const { stdout, stderr } of outputs) expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
  });
});

describe("what Belay writes", () => {
  it("follows the protocol's schema, and advertises no file system and no terminal", async () => {
    const world = createWorld({
      capabilities: { sessionCapabilities: { resume: {}, fork: {}, close: {} } },
      turn: (agent) => agent.ask({}).then(() => {}),
    });
    const { id } = (await world.run("--approvals", "deny")).json;
    await world.belay("send", id, "again");
    await world.belay("fork", id, "another way");

    const schema = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.unstable.json");
    const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, "acp");
    const definitions = {
      initialize: "InitializeRequest",
      "session/new": "NewSessionRequest",
      "session/resume": "ResumeSessionRequest",
      "session/fork": "ForkSessionRequest",
      "session/prompt": "PromptRequest",
      "session/close": "CloseSessionRequest",
      reply: "RequestPermissionResponse",
    };
    const sent = world.log().filter(({ jsonrpc }) => jsonrpc);
    expect(new Set(sent.map(({ method = "reply" }) => method))).toEqual(new Set(Object.keys(definitions)));
    for (const { method = "reply", params, result } of sent) {
      ajv.validate(`acp#/$defs/${definitions[method]}`, params ?? result);
      expect(ajv.errors, method).toBeNull();
    }
    expect(sent[0].params.clientCapabilities).toEqual({
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
      elicitation: { form: {} },
      session: { configOptions: { boolean: {} }, notices: {}, compaction: {} },
      auth: { _meta: { gateway: true } },
    });
  });
});
