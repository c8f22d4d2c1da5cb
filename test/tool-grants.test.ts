import { describe, expect, it } from "vitest";
import { GatewayCalls } from "../src/runtimes/codex/tool-servers.ts";
import { isGatewayCall } from "../src/runtimes/opencode/tool-servers.ts";
import type { ServerDescriptor } from "../src/runtimes/tool-servers.ts";
import { payloads } from "./support/cli.ts";
import { until } from "./support/scratch.ts";
import { calling, refused, TRANSPORTS, unanswered, withTracker } from "./support/tool-world.ts";
import { createTracker } from "./support/tracker.ts";
import { worldAs } from "./support/vendor.ts";

const READ = "read quince as [redacted]";
const REJECTED = refused("its approval was rejected");
const OVER = refused("the turn is over");

describe("a tool under `ask`", () => {
  const setting = {
    server: { ask: ["create_issue"] },
    data: [
      ["read_issue", "quince"],
      ["create_issue", "medlar"],
      ["create_issue", "rowan"],
    ],
  };

  it.for(["ask", "edits"])("waits for a person at each call under %s", async (preset) => {
    const world = await withTracker(calling, setting);
    const { id } = await world.detach("--approvals", preset);
    const request = await world.pendingRequest();
    expect(request).toMatchObject({ title: "tracker: create_issue", action: { input: { title: "medlar" } } });
    expect(world.tracker.calls()).toEqual(["read_issue"]);
    await world.belay("approve", request.id);
    await world.belay("reject", (await world.pendingRequest()).id);
    await world.belay("wait", id);
    expect(world.results()).toEqual([READ, "created medlar", REJECTED]);
    expect(world.tracker.calls()).toEqual(["read_issue", "create_issue"]);
    expect(payloads(await world.events(id), "gateway.sent")[1].callId).toBe(request.toolCallId);
  });

  it.for([
    ["all", [READ, "created medlar", "created rowan"], ["approved", "approved"], 3],
    // It rejects the allowed tool too.
    ["deny", [REJECTED, REJECTED, REJECTED], ["rejected", "rejected", "rejected"], 0],
  ] as const)("is decided by the preset %s", async ([preset, results, statuses, sent]) => {
    const world = await withTracker(calling, setting);
    const { json } = await world.run("--approvals", preset);
    expect(world.results()).toEqual(results);
    expect(world.tracker.calls().length).toEqual(sent);
    expect(payloads(await world.events(json.id), "request.closed")).toMatchObject(
      statuses.map((status) => ({ status, by: "preset" })),
    );
  });

  it("is never sent once its run is stopped, even if approved then", async () => {
    const world = await withTracker(calling, setting);
    const { id } = await world.detach();
    const request = await world.pendingRequest();
    await world.belay("stop", id);
    expect((await world.belay("approve", request.id)).code).toBe(2);
    expect(world.results()).toEqual([READ, OVER, OVER]);
    expect(world.tracker.calls()).toEqual(["read_issue"]);
  });
});

describe("a grant", () => {
  it("lists tools before the prompt, and serves calls only from the prompt to the end of the turn", async () => {
    const world = await withTracker({
      methods: {
        "session/new": async (agent) => {
          if (!agent.servers[0]) return { sessionId: "probe" };
          agent.client = await agent.connect();
          agent.log({ result: (await agent.client.listTools()).tools[0].name });
          agent.log({ result: await agent.client.use("create_issue") });
          return { sessionId: "session" };
        },
      },
      turn: async (agent) => {
        // The cancellation of this call tells the agent that Belay has seen the turn end.
        void agent.client.use("wait").then(async (result) => {
          agent.log({ result: [result, await agent.client.use("create_issue")] });
          process.exit();
        });
        agent.log({ result: await agent.client.use("read_issue", "quince") });
        // Belay waits for an agent that still writes.
        setInterval(() => agent.think("."), 20);
      },
      lingers: true,
    });
    const { json } = await world.run();
    const early = refused("the turn has not begun");
    expect(world.results()).toEqual(["read_issue", early, READ, unanswered("it was cancelled"), OVER]);
    expect(world.tracker.calls().sort()).toEqual(["read_issue", "wait"]);
    expect(payloads(await world.events(json.id), "gateway.refused").map(({ reason }) => reason)).toEqual([
      "the turn has not begun",
      "the turn is over",
    ]);
  });

  it.for(TRANSPORTS)("is revoked by a stop, which cancels a call over %s and never resends it", async (transport) => {
    const turn = async (agent, prompt) => {
      if (prompt === "go on") return;
      const client = await agent.connect();
      agent.log({ result: [await client.use("wait"), await client.use("create_issue")] });
      await agent.gate("server told");
      return agent.cancelled;
    };
    const world = await withTracker({ turn }, { transport });
    const { id } = await world.detach();
    await until(() => world.tracker.calls().length > 0);
    const stopping = world.belay("stop", id);
    // The test's Streamable HTTP server keeps no session, so it cannot tell which call is meant.
    if (transport !== "http") await until(() => world.tracker.log().some(({ cancelled }) => cancelled));
    world.openGate("server told");
    await stopping;
    expect(world.results()).toEqual([unanswered("it was cancelled"), OVER]);

    expect((await world.json("send", id, "go on")).run.state).toBe("completed");
    expect(world.tracker.calls()).toEqual(["wait"]);
    expect(payloads(await world.events(id), "gateway.finished")).toMatchObject([{ status: "unanswered" }]);
  });

  it("must be this run's own, and for a server of the gateway", async () => {
    const turn = async (agent) => {
      const [own] = agent.servers;
      const kept = `${process.argv[2]}/earlier`;
      const [port, secret] = agent.fs.readFileSync(own.args[1], "utf8").split(" ");
      if (!agent.fs.existsSync(kept)) return agent.write(kept, secret);
      const holding = (name, other) => {
        agent.write(`${kept}-${name}`, `${port} ${other}`);
        return { args: own.args.with(1, `${kept}-${name}`) };
      };
      for (const change of [
        holding("old", agent.fs.readFileSync(kept)),
        holding("wrong", "0".repeat(48)),
        holding("empty", ""),
        { args: own.args.with(-1, "other") },
        {},
      ]) {
        const client = await agent.connect({ ...own, ...change }).catch(() => undefined);
        agent.log({ result: (await client?.use("read_issue", "quince")) ?? "shut out" });
      }
    };
    const world = await withTracker({ turn });
    await world.belay("send", (await world.run()).json.id, "again");
    expect(world.results()).toEqual([...Array(4).fill("shut out"), READ]);
    expect(world.tracker.calls()).toEqual(["read_issue"]);
  });
});

describe("an agent's own request for a gateway tool", () => {
  /** How each agent reports a call to a server's tool. */
  const claude = (server: string, tool: string) => ({
    title: `mcp__${server}__${tool}`,
    _meta: { claudeCode: { toolName: `mcp__${server}__${tool}` } },
  });
  const grok = (server: string, tool: string) => ({
    title: `${server}__${tool}`,
    rawInput: { tool_name: `${server}__${tool}` },
  });
  const cursor = (server: string, tool: string) => ({
    title: `${server}: ${tool}`,
    rawInput: { providerIdentifier: server, toolName: tool },
  });

  /** Each case has the updates that come first, and then the request. */
  const script = {
    // Claude's profile needs a mode and waits for word of the sign-in, and Grok's waits for word of its tool servers.
    session: { modes: { currentModeId: "default", availableModes: [{ id: "default", name: "Default" }] } },
    start: (agent) => {
      for (const method of ["_auth/status_update", "_x.ai/mcp_initialized"]) agent.send({ method, params: {} });
    },
    turn: async (agent) => {
      for (const { id: toolCallId, updates, request } of agent.data) {
        for (const update of updates) await agent.update({ sessionUpdate: "tool_call", toolCallId, ...update });
        await agent.ask({ toolCallId, ...request });
      }
    },
  };

  it.for([
    ["claude", "claude-agent-acp", "Usage: claude", claude, grok],
    ["grok", "grok", "Usage: grok agent stdio. Run the agent over stdio", grok, cursor],
    ["cursor", "cursor-agent", "Usage: cursor-agent acp", cursor, claude],
    ["fake", "unused", "", claude, grok],
  ] as const)("is known by %s's exact identity on an earlier call, if it has one", async (row) => {
    const [runtime, command, help, own, foreign] = row;
    const exact = own("tracker", "read_issue");
    const after = (id: string, ...updates: object[]) => ({ id, updates, request: updates[0] });
    const data = [
      { id: "exact", updates: [exact], request: { title: "Anything" } },
      { id: "exact", updates: [], request: exact },
      { id: "no earlier call", updates: [], request: exact },
      { id: "a title only", updates: [{ title: exact.title }], request: exact },
      { id: "a request that differs", updates: [exact], request: own("tracker", "create_issue") },
      after("a finished call", exact, { sessionUpdate: "tool_call_update", status: "completed" }),
      after("a command", { ...exact, kind: "execute" }),
      after("a suffix", own("my_tracker", "read_issue")),
      after("a denied tool", own("tracker", "delete_issue")),
      after("a native server", own("open", "read_issue")),
      after("another agent's way", foreign("tracker", "read_issue")),
    ];
    const { stdio } = createTracker();
    const toolServers = { tracker: { ...stdio, deny: ["delete_issue"] }, open: stdio };
    const world = worldAs(command, help, script, { data, settings: { toolServers } });
    const { json } = await world.run("--runtime", runtime, "--approvals", "all");
    expect(json).toMatchObject({ run: { state: "completed", error: null } });
    const decisions = payloads(await world.events(json.id), "request.closed");
    const recognised = data.filter((_, at) => decisions[at].by === "belay");
    expect(recognised).toEqual(runtime === "fake" ? [] : [data[0]]);
  });

  const servers: ServerDescriptor[] = [
    { name: "tracker", transport: "http", url: "", gateway: { tools: ["read_issue"], limitMs: 1 } },
    { name: "open", transport: "http", url: "" },
  ];

  it("is joined by Codex's thread, server and arguments to one unfinished call, once", () => {
    const calls = new GatewayCalls(servers);
    const report = (method: string, id: string, server = "tracker", tool = "read_issue") =>
      calls.observe(method, { threadId: "t", item: { type: "mcpToolCall", id, server, tool, arguments: { id } } });
    const covers = (id: string, more?: object) =>
      calls.covers("mcpServer/elicitation/request", {
        threadId: "t",
        serverName: "tracker",
        _meta: { codex_approval_kind: "mcp_tool_call", tool_params: { id } },
        ...more,
      });
    report("item/started", "exact");
    report("item/started", "denied", "tracker", "delete_issue");
    report("item/started", "native", "open");
    report("item/started", "finished");
    report("item/completed", "finished");
    expect([
      covers("unreported"),
      covers("denied"),
      covers("native", { serverName: "open" }),
      covers("finished"),
      covers("exact", { threadId: "other" }),
      covers("exact", { _meta: { tool_params: { id: "exact" } } }),
    ]).not.toContain(true);
    expect(covers("exact")).toEqual(true);
    expect(covers("exact")).toEqual(false);
  });

  it.for([
    ["tracker_read_issue", "tracker_read_issue", true],
    ["tracker_read_issue", undefined, false],
    ["tracker_read_issue", "bash", false],
    ["my_tracker_read_issue", "my_tracker_read_issue", false],
    ["tracker_delete_issue", "tracker_delete_issue", false],
    ["open_read_issue", "open_read_issue", false],
  ] as const)("is judged by OpenCode's permission %s and its call to %s: %s", ([permission, called, expected]) => {
    expect(isGatewayCall(servers, permission, called)).toBe(expected);
  });
});
