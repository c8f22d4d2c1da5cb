import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { environmentContract } from "../src/runtimes/environment.ts";
import { BUILT_IN_PROFILES } from "../src/runtimes/registry.ts";
import { payloads } from "./support/cli.ts";
import { writeFiles } from "./support/scratch.ts";
import { install, worldAs } from "./support/vendor.ts";
import { createWorld } from "./support/world.ts";

describe("discovery", () => {
  it("never runs a generic `agent`, and refuses another program that has a runtime's name, giving it no key", async () => {
    const world = createWorld({}, { env: { XAI_API_KEY: "for-the-real-one" } });
    install(world, "agent", `touch ${world.root}/ran`);
    install(world, "grok", `[ -z "$XAI_API_KEY" ] || touch ${world.root}/ran; echo "grok: a log parser"`);
    const statuses = Object.fromEntries((await world.json("runtimes")).map(({ name, status }) => [name, status]));
    expect(statuses).toMatchObject({ cursor: "missing", grok: "unsupported", fake: "ready" });
    const { code, json } = await world.run("--runtime", "grok");
    expect(code).toEqual(2);
    expect(json.error.message).toEqual(expect.stringContaining("a log parser"));
    expect(world.prompts()).toEqual([]);
    expect(existsSync(join(world.root, "ran"))).toBe(false);
  });

  it("refuses a release that is too old before starting it, and says how to update", async () => {
    const world = createWorld();
    const help = "Usage: codex app-server, generate-ts";
    install(
      world,
      "codex",
      `case "$*" in *--help) echo "${help}";; --version) echo codex-cli 0.99.0;; *) touch ${world.root}/ran; esac`,
    );
    const { code, json } = await world.run("--runtime", "codex");
    expect({ code, error: json.error, started: existsSync(join(world.root, "ran")) }).toMatchObject({
      code: 2,
      error: {
        code: "runtime-unsupported",
        message: expect.stringMatching(/is Codex 0\.99\.0, which is too old\. Belay needs 0\.1\d\d/),
        hint: expect.stringContaining("npm install"),
      },
      started: false,
    });
  });

  it("takes the version from the handshake where the program prints none", async () => {
    const initialize = () => ({ protocolVersion: 1, agentInfo: { name: "claude-agent-acp", version: "0.49.0" } });
    const world = worldAs("claude-agent-acp", "Usage: claude", { methods: { initialize } });
    expect(await world.json("runtimes", "claude")).toMatchObject([
      { status: "unsupported", problem: { message: expect.stringContaining("is Claude 0.49.0, which is too old") } },
    ]);
  });

  it("hears that nobody is signed in from a Claude that has no `auth/status`", async () => {
    const initialize = async (agent) => {
      await agent.send({ method: "_auth/status_update", params: { authStatus: { kind: "none" } } });
      return { protocolVersion: 1 };
    };
    const world = worldAs("claude-agent-acp", "Usage: claude", { methods: { initialize } });
    expect(await world.json("runtimes", "claude")).toMatchObject([{ problem: { code: "sign-in-required" } }]);
  });

  it("has `doctor` explain a state file of Claude's that hides the usual one, and leaves it", async () => {
    const world = createWorld();
    writeFiles(world.user, { ".claude.json": "{}", ".claude/.config.json": '{"numStartups":3}' });
    const { findings } = await world.json("doctor");
    const { status, hint } = findings.find(({ name }) => name === "leftovers");
    expect(status).toBe("warning");
    execSync(/`(.*)`/.exec(hint)[1]);
    expect((await world.json("doctor")).findings.map(({ name }) => name)).not.toContain("leftovers");
    expect(readFileSync(join(world.user, ".claude/.config.json.saved"), "utf8")).toContain("numStartups");
  });

  it.for([
    ["CODEX_HOME", ["codex"]],
    ["CURSOR_API_KEY", ["cursor-agent-acp"]],
    ["CLAUDE_CONFIG_DIR", ["claude-agent-acp"]],
    ["OPENCODE_CONFIG_CONTENT", ["opencode"]],
    ["COPILOT_GITHUB_TOKEN", ["copilot"]],
    ["GH_TOKEN", []],
    ["GITHUB_TOKEN", []],
    // OpenCode and Qwen Code are clients of several providers.
    ["ANTHROPIC_API_KEY", ["claude-agent-acp", "opencode", "qwen"]],
    ["OPENAI_API_KEY", ["codex", "opencode", "qwen"]],
    ["XAI_API_KEY", ["grok-acp", "opencode"]],
  ])("gives %s to %s and to no other runtime", ([name, ids]) => {
    const receiving = BUILT_IN_PROFILES.filter((profile) => environmentContract(profile, []).names.includes(name));
    expect(receiving.map(({ id }) => id).sort()).toEqual(ids);
  });
});

describe("Grok", () => {
  const catalog = (id) => ({
    currentModelId: id,
    availableModels: [
      { modelId: id, _meta: { reasoningEffort: "low", reasoningEfforts: [{ value: "low" }, { value: "high" }] } },
    ],
  });
  const asGrok = (script, data) =>
    worldAs("grok", "Usage: grok agent stdio. Run the agent over stdio", script, { data });

  it("takes a catalog that arrives beside the handshake over the handshake's own, and reports its image flag as drift", async () => {
    const initialize = async (agent) => {
      await agent.send({ method: "_x.ai/models/update", params: agent.data[1] });
      await agent.send({ method: "_x.ai/models/update", params: { currentModelId: "absent", availableModels: [] } });
      return {
        protocolVersion: 1,
        agentCapabilities: { promptCapabilities: { image: false } },
        _meta: { hostname: "private-host", modelState: agent.data[0] },
      };
    };
    const { json, stdout } = await asGrok({ methods: { initialize } }, [catalog("old"), catalog("new")]).belay(
      "runtimes",
      "grok",
      "--json",
    );
    expect(json[0]).toMatchObject({
      models: [{ id: "new", efforts: ["low", "high"], images: true }],
      manifest: { agent: { version: "1.2.3" }, drift: [expect.stringContaining("images")] },
    });
    expect(stdout).not.toContain("private-host");
  });

  it("reviews with its own restrictions, and not at all if its sandbox does not take", async () => {
    const turn = (agent) => void agent.fs.appendFileSync("a", "");
    const world = asGrok({ turn, capabilities: { promptCapabilities: { embeddedContext: true } } });
    writeFiles(world.root, { "notes.md": "Notes" });
    const { id } = (await world.run("--runtime", "grok", "--attach", join(world.root, "notes.md"))).json;
    expect(world.received("session/prompt")[0].params.prompt[1]).toMatchObject({ resource: { text: "Notes" } });
    await world.belay("review", id);
    const { runs } = await world.json("receipt", id);
    expect(runs[1].manifest.launcher.args.join(" ")).toMatch(/--sandbox read-only.*dontAsk.*--deny Write/);

    world.rescript({ start: () => console.error("warning: Sandbox could not be applied.\n"), turn });
    expect((await world.json("review", id)).runs.at(-1).error.code).toBe("read-only-unsupported");
    expect(world.prompts()).toHaveLength(2);
  });

  it("sends effort with the model where the session has no option for it, and only if it differs", async () => {
    const world = asGrok({ session: { models: catalog("m") }, methods: { "session/set_model": () => ({}) } });
    for (const effort of ["low", "high"])
      expect((await world.run("--runtime", "grok", "--effort", effort)).code).toBe(0);
    expect(world.received("session/set_model").map(({ params }) => params)).toEqual([
      { sessionId: "session-2", modelId: "m", _meta: { reasoningEffort: "high" } },
    ]);
  });
});

describe("Cursor", () => {
  const asCursor = (script) => worldAs("cursor-agent", "Usage: cursor-agent acp", script);

  it("puts a plan to the broker, answers news that comes as a request, and fetches no catalog for a run", async () => {
    const world = asCursor({
      turn: async (agent) => {
        const todos = [{ id: "1", content: "Look", status: "in_progress" }];
        agent.log((await agent.request("cursor/create_plan", { name: "Tidy", plan: "# Steps", todos })).result);
        await agent.send({
          method: "cursor/update_todos",
          params: { merge: true, todos: [{ id: "2", content: "Fix", status: "pending" }] },
        });
        agent.log((await agent.request("cursor/task", { description: "Explore" })).result);
      },
    });
    const { id } = await world.detach("--runtime", "cursor");
    const request = await world.pendingRequest();
    expect((await world.belay("inbox")).stdout).toContain("# Steps");
    await world.belay("reject", request.id);
    await world.belay("wait", id);
    expect(world.log().flatMap(({ note }) => note?.outcome?.outcome ?? [])).toEqual(["rejected", "completed"]);
    expect(payloads(await world.events(id), "plan.updated").at(-1).entries).toEqual([
      { text: "Look", status: "running" },
      { text: "Fix", status: "pending" },
    ]);
    expect(world.received("cursor/list_available_models")).toEqual([]);
  });

  it("fails a turn whose whole final message is the plan limit", async () => {
    const world = asCursor({
      turn: (agent) => agent.say("Upgrade your plan").then(() => void agent.say(" to continue")),
    });
    expect((await world.run("--runtime", "cursor")).json.run).toMatchObject({
      state: "failed",
      error: { code: "usage-limit" },
    });
  });
});
