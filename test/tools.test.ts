import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readHomeSettings } from "../src/config/home-settings.ts";
import { payloads } from "./support/cli.ts";
import { filesHolding, scratchFolder, writeFiles } from "./support/scratch.ts";
import { calling, refused, TOKEN, TRANSPORTS, unanswered, withTracker } from "./support/tool-world.ts";
import { createTracker } from "./support/tracker.ts";
import { createWorld, isRunning } from "./support/world.ts";

describe("routing", () => {
  it("hands over only a server with no rule, no credential and a transport that the agent advertises", async () => {
    const tracker = createTracker();
    const origin = await tracker.listen();
    const toolServers = {
      open: tracker.stdio,
      web: { url: `${origin}/mcp` },
      denying: { ...tracker.stdio, deny: ["delete_issue"] },
      asking: { url: `${origin}/mcp`, ask: ["create_issue"] },
      variable: { ...tracker.stdio, env: ["TRACKER_LOGIN"] },
      header: { url: `${origin}/mcp`, headers: { Authorization: "$TRACKER_LOGIN" } },
      unadvertised: { url: `${origin}/sse`, transport: "sse" },
    };
    const world = createWorld(
      { ...calling, capabilities: { mcpCapabilities: { http: true } } },
      { settings: { toolServers }, env: { TRACKER_LOGIN: TOKEN }, data: [["read_issue", "quince"]] },
    );
    const gated = Object.keys(toolServers).slice(2);
    const manifest = await world.json("run", "work", "--dry-run");
    expect(manifest.toolServers.filter(({ route }) => route === "gateway").map(({ name }) => name)).toEqual(gated);
    expect(tracker.log()).toEqual([]);

    const { json } = await world.run();
    expect(world.received("session/new").at(-1).params.mcpServers).toEqual([
      { name: "open", ...tracker.stdio, env: [] },
      { name: "web", type: "http", url: `${origin}/mcp`, headers: [] },
      ...gated.map((name) => ({
        name,
        command: process.execPath,
        args: [expect.stringContaining("tool-bridge"), expect.any(String), name],
        env: [],
      })),
    ]);
    expect(tracker.calls()).toEqual(["read_issue"]);
    expect(payloads(await world.events(json.id), "gateway.sent")).toEqual([]);
  });

  it("keeps a run's rules while it lasts, and reads them afresh for the next", async () => {
    const turn = async (agent) => {
      await agent.gate("edited");
      agent.log({ result: await (await agent.connect()).use("delete_issue", "quince") });
    };
    const world = await withTracker({ turn });
    const { id } = await world.detach();
    await world.noted("at edited");
    world.setServer({ deny: ["delete_issue"] });
    world.openGate("edited");
    await world.belay("wait", id);
    await world.belay("send", id, "again");
    expect(world.results()).toEqual(["deleted quince", refused("the settings deny this tool")]);
  });
});

describe.for(TRANSPORTS)("a server over %s", (transport) => {
  it("is served without its denied tools and its credential, and each call is journaled", async () => {
    const turn = async (agent) => {
      const client = await agent.connect();
      agent.log({
        tools: (await client.listTools()).tools,
        instructions: client.getInstructions(),
        argv: process.argv,
        grant: agent.fs.readFileSync(agent.servers[0].args[1], "utf8").split(" ")[1],
      });
      for (const [tool, title] of agent.data) agent.log({ result: await client.use(tool, title) });
    };
    const data = [["read_issue", "quince"], ["delete_issue"], ["absent"], ["fail"], ["picture"], ["picture", "AAAA"]];
    const world = await withTracker({ turn }, { transport, server: { deny: ["delete_issue"] }, data });
    const { json, stdout, stderr } = await world.run();

    const { tools, instructions, grant } = world.log().find(({ note }) => note?.tools).note;
    expect(tools[0]).toMatchObject({ name: "read_issue", description: "Acts as [redacted]." });
    expect(tools.map(({ name }) => name)).not.toContain("delete_issue");
    expect(instructions).toBe("Signed in as [redacted].");
    expect(world.results()).toEqual([
      "read quince as [redacted]",
      refused("the settings deny this tool"),
      refused("the server lists no such tool"),
      "[redacted] is not valid",
      "Belay left out binary content that holds a secret.",
      "AAAA",
    ]);
    expect(world.tracker.calls()).toEqual(["read_issue", "fail", "picture", "picture"]);

    const events = await world.events(json.id);
    const sent = payloads(events, "gateway.sent");
    expect(sent[0]).toMatchObject({ server: "tracker", tool: "read_issue", input: { title: "quince" } });
    expect(payloads(events, "gateway.finished")).toMatchObject(
      ["completed", "failed", "completed", "completed"].map((status, at) => ({ status, callId: sent[at].callId })),
    );
    expect(payloads(events, "gateway.refused").map(({ tool }) => tool)).toEqual(["delete_issue", "absent"]);

    // The root holds the store with its manifests, and the agent's log of its environment, arguments and messages.
    expect(JSON.stringify(world.tracker.log())).toContain(TOKEN);
    expect(filesHolding(world.root, TOKEN)).toEqual([]);
    expect((stdout + stderr).includes(TOKEN)).toEqual(false);
    expect(filesHolding(world.home, grant)).toEqual([]);
  });

  const lost = refused("the connection to the server was lost earlier in this run");
  const flooded = unanswered("its reply is larger than the limit of 8 MiB");
  const brokeOff = expect.stringMatching(/^No result came: (its connection broke off|fetch failed)/);
  const hungUp = expect.stringMatching(/^No result came: .*it closed its connection/);
  const read = "read quince as [redacted]";
  it.for(
    {
      stdio: [
        ["crash", unanswered("it exited with code 7."), lost],
        ["flood", flooded, lost],
      ],
      http: [
        ["crash", brokeOff, expect.stringContaining("No result came")],
        ["flood", flooded, read],
        ["hang_up", hungUp, read],
      ],
      sse: [
        ["flood", flooded, lost],
        ["hang_up", hungUp, lost],
      ],
    }[transport],
  )("leaves a call to %s unanswered, and repeats neither it nor the connection", async ([tool, ...results]) => {
    const world = await withTracker(calling, { transport, data: [[tool], ["read_issue", "quince"]] });
    const { json } = await world.run();
    expect(json.run.state).toEqual("completed");
    expect(world.results()).toEqual(results);
    expect(world.tracker.calls()).toEqual(results[1] === read ? [tool, "read_issue"] : [tool]);
    const openings = world.tracker.log().filter(({ pid, path }) => pid || path === "/sse");
    expect(openings).toHaveLength(transport === "http" ? 0 : 1);
    expect(payloads(await world.events(json.id), "gateway.finished")[0]).toMatchObject({ tool, status: "unanswered" });
  });
});

describe("a gated stdio server", () => {
  it("runs in the root folder with only its own variables, finds no program of an agent's, and ends with the run", async () => {
    const world = await withTracker({});
    const { PATH } = world.environment;
    const env = { OTHER_TOKEN: "for-nobody", PATH: `${world.home}/worktrees/x/bin:node_modules/.bin:${PATH}` };
    await world.start(["run", "work"], { env }).done;
    const [started] = world.tracker.log();
    expect(started).toMatchObject({ cwd: "/", env: { PATH, TRACKER_LOGIN: TOKEN } });
    expect(started.env.OTHER_TOKEN).toEqual(undefined);
    expect(isRunning(started.pid)).toEqual(false);
  });

  it("is not sent an input that is too large", async () => {
    const turn = async (agent) => agent.say(await (await agent.connect()).use("read_issue", "x".repeat(2 ** 20)));
    const world = await withTracker({ turn });
    expect((await world.run()).json.run.reply).toBe(refused("its input is larger than the limit of 1 MiB"));
    expect(world.tracker.calls()).toEqual([]);
  });
});

describe("a server that cannot be used", () => {
  it.for([
    ["http", "/moved", /redirect/, /`toolServers.tracker.url`/],
    ["sse", "/moved", /redirect/, /`toolServers.tracker.url`/],
    ["http", "/locked", /HTTP 401/, /TRACKER_LOGIN.*`toolServers.tracker.headers`/],
    ["sse", "/forbidden", /wants authentication \(HTTP 403/, /send a token.*`toolServers.tracker.headers`/],
  ] as const)("fails the run before the prompt, after one request: %s at %s", async ([transport, path, cause, fix]) => {
    const tracker = createTracker();
    const headers = transport === "http" ? { Authorization: "$TRACKER_LOGIN" } : {};
    const server = { url: (await tracker.listen()) + path, transport, headers };
    const world = createWorld({}, { settings: { toolServers: { tracker: server } }, env: { TRACKER_LOGIN: TOKEN } });
    const { run } = (await world.run()).json;
    expect(run).toMatchObject({
      state: "failed",
      error: { code: "tool-server-failed", message: expect.stringMatching(cause), hint: expect.stringMatching(fix) },
    });
    expect(tracker.log()).toMatchObject([{ path }]);
    expect(world.prompts()).toEqual([]);
    expect(filesHolding(world.root, TOKEN)).toEqual([]);
  });

  it.for([
    [
      "a misspelt rule",
      { server: { deny: ["delete_isue"] } },
      /offers no tool "delete_isue". Did you mean "delete_issue"\?.*`toolServers.tracker.deny`/s,
    ],
    [
      "a header's unset variable",
      { transport: "http", server: { headers: { "X-Key": "$ABSENT" } } },
      /its X-Key header from ABSENT, which is not set.*set ABSENT/s,
    ],
    [
      "an exit at its start",
      { server: { args: ["-e", "console.error('bad login', process.env.TRACKER_LOGIN); process.exit(3)"] } },
      /exited with code 3.*bad login \[redacted\].*`toolServers.tracker`/s,
    ],
    [
      "a missing program",
      { server: { command: "no-such-server" } },
      /no-such-server is not on PATH.*`toolServers.tracker.command`/s,
    ],
    [
      "a program that an agent could have written",
      { server: { command: "worktrees/x/server" } },
      /is where agents can write.*your own copy/s,
    ],
    ["a secret in an argument", { server: { args: [`--key=${TOKEN}`] } }, /holds a secret: --key=\[redacted\].*`env`/s],
  ] as const)("is reported with its cause and fix, and no prompt is sent: %s", async ([, setting, expected]) => {
    const world = await withTracker({}, setting);
    writeFiles(world.home, { "worktrees/x/server": "#!/bin/sh\n" });
    chmodSync(join(world.home, "worktrees/x/server"), 0o755);
    const { code, json } = await world.run();
    const { message, hint } = json.error ?? json.run.error;
    expect(`${message}\n${hint}`).toMatch(expected);
    expect(code === 0).toEqual(false);
    expect(world.prompts()).toEqual([]);
  });
});

describe("`toolServers`", () => {
  it.for([
    ["a__b: { command: x }", "must be up to 32 letters, digits and single dashes or underscores"],
    ["t: { args: [x] }", "needs either `command` or `url`, and not both."],
    ["t: { command: x, url: 'http://localhost' }", "needs either `command` or `url`, and not both."],
    ["t: { comand: x }", 'unknown key "comand". Did you mean "command"?'],
    ["t: { command: x, transport: sse }", "takes neither `transport` nor `headers`."],
    ["t: { command: x, env: [KEY=value] }", "must be the exact name of a variable, with no value"],
    ["t: { command: x, deny: drop }", "toolServers.t.deny must be a list"],
    ["t: { command: x, deny: [drop], ask: [drop] }", 'lists "drop" under both `deny` and `ask`. Keep one.'],
    ["t: { url: localhost/mcp }", "must be an address that starts with http:// or https://."],
    ["t: { url: 'http://localhost', transport: ws }", "must be one of: http, sse."],
    ["t: { url: 'http://localhost', env: [KEY] }", "takes neither `args` nor `env`. Use `headers`."],
    ["t: { url: 'http://me:hunter2@localhost' }", "holds a credential, which would be stored. Send it from a variable"],
    ["t: { url: 'http://localhost?api_key=hunter2' }", "holds a credential"],
    ["t: { url: 'http://localhost', headers: { Authorization: Bearer hunter2 } }", "must name a variable, as in"],
  ])("refuses %s, with its line and without its secret", ([entry, cause]) => {
    const home = scratchFolder();
    writeFiles(home, { "config.yaml": `toolServers:\n  ${entry}\n` });
    expect(() => readHomeSettings(home)).toThrow(cause);
    expect(() => readHomeSettings(home)).toThrow(/config\.yaml:2: (?!.*hunter2)/);
  });
});
