import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { payloads } from "../support/cli.ts";
import { filesHolding, git, until } from "../support/scratch.ts";
import { createTracker, TOOL_SERVER } from "../support/tracker.ts";
import { gemini, grok } from "./support/agents.ts";
import { MATRIX } from "./support/matrix.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { leftOver, withAgent } from "./support/real-world.ts";

requireRealAgents();

const TOKEN = "tracker-secret-4711";
const call = (server: string, tool: string, title: string) => ({ mcp: { server, tool, input: { title } } });

function addServers(world, toolServers: object) {
  appendFileSync(join(world.home, "config.yaml"), stringify({ toolServers }));
  world.env.TRACKER_TOKEN = TOKEN;
}

describe.for(MATRIX)("$name", ({ agent }) => {
  it("completes an allowed, an asked and a denied call through the gateway, and has the tools in a follow-up", async () => {
    const world = await withAgent(agent, [
      call("tracker", "read_issue", "quince"),
      call("tracker", "create_issue", "medlar"),
      call("tracker", "delete_issue", "rowan"),
      { say: "Done." },
    ]);
    const tracker = createTracker(world.root);
    addServers(world, {
      tracker: { ...tracker.stdio, env: ["TRACKER_TOKEN"], ask: ["create_issue"], deny: ["delete_issue"] },
    });
    const userSettings = world.ownFiles();

    /** Decides what a person is asked until the run ends, and returns the titles. */
    async function decide(id: string, decision: string) {
      const titles = [];
      for (let next = await nextRequest(world, id); next; next = await nextRequest(world, id)) {
        const fromGateway = next.sessionId === null;
        if (fromGateway) expect(tracker.log().map(({ title }) => title)).not.toContain(next.action.input.title);
        titles.push(fromGateway ? next.title : "the agent's own");
        await world.belay(fromGateway ? decision : "approve", next.id);
      }
      return titles;
    }
    // Gemini CLI's earlier report of a call does not name its server.
    const own = agent === gemini ? ["the agent's own"] : [];

    const { id } = await world.json("run", "work", "--approvals", "ask", "--detach");
    // Grok asks about a tool before it finds that there is none.
    const hidden = agent === grok ? ["the agent's own"] : [];
    expect(await decide(id, "approve")).toEqual([...own, ...own, "tracker: create_issue", ...hidden]);
    const { run, worktree } = await world.json("wait", id);
    expect(run.state).toEqual("completed");
    expect(run.reply).toEqual("Done.");
    expect(leftOver(run.id)).toEqual([]);
    expect(world.model.requests.at(-1)).toMatch(/read quince as \[redacted\].*created medlar/s);
    expect(world.model.requests[0]).not.toContain("delete_issue");

    world.model.add(call("tracker", "read_issue", "sloe"), call("tracker", "create_issue", "haw"), { say: "Again." });
    await world.json("send", id, "once more", "--detach");
    expect(await decide(id, "reject")).toEqual([...own, ...own, "tracker: create_issue"]);
    expect((await world.json("wait", id)).run).toMatchObject({ state: "completed", reply: "Again." });
    expect(world.model.requests.at(-1)).toMatch(/read sloe as.*its approval was rejected/s);

    expect(tracker.calls()).toEqual(["read_issue", "create_issue", "read_issue"]);
    const events = await world.events(id);
    expect(payloads(events, "gateway.sent").map(({ tool }) => tool)).toEqual(tracker.calls());
    expect(payloads(events, "agent.unknown")).toEqual([]);
    expect(filesHolding(world.env.HOME, TOKEN)).toEqual([]);
    expect(world.model.requests.join().includes(TOKEN)).toEqual(false);
    expect(world.ownFiles()).toEqual(userSettings);
    expect(git(worktree, "status", "--short", "--ignored")).toBe("");
  });

  it("is handed the servers that need no gateway, also in a follow-up", async () => {
    const world = await withAgent(agent, [call("my-local", "read_issue", "quince"), { say: "Done." }]);
    const origin = await createTracker().listen(world.network.prefix);
    addServers(world, {
      "my-local": { command: process.execPath, args: [TOOL_SERVER] },
      web: { url: `${origin}/mcp` },
      old: { url: `${origin}/sse`, transport: "sse" },
    });
    const { toolServers } = await world.json("run", "work", "--dry-run");
    const { id } = await world.json("run", "work", "--approvals", "all");
    world.model.add(call("web", "read_issue", "medlar"), call("old", "read_issue", "sloe"), { say: "Again." });
    const { run } = await world.json("send", id, "once more");

    expect(run.state).toEqual("completed");
    expect(run.reply).toEqual("Again.");
    expect(leftOver(run.id)).toEqual([]);
    expect(world.model.requests.at(-1)).toMatch(/read quince as nobody.*read medlar as nobody.*read sloe as nobody/s);
    const gated = { codex: ["old"], "grok-acp": ["old"], "cursor-agent-acp": ["web", "old"] }[agent.id] ?? [];
    expect(toolServers.filter(({ route }) => route === "gateway").map(({ name }) => name)).toEqual(gated);
    expect(payloads(await world.events(id), "gateway.sent").map(({ server }) => server)).toEqual(gated);
  });
});

/** Undefined once the run has ended. */
async function nextRequest(world, id: string) {
  const [request] = await until(async () => {
    const inbox = await world.json("inbox");
    return (inbox.length > 0 || (await world.show(id)).run.endedAt) && inbox;
  });
  return request;
}
