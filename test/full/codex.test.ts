import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { codex } from "./support/agents.ts";
import type { Step } from "./support/model-server.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { leftOver, withAgent } from "./support/real-world.ts";

requireRealAgents();

async function withCodex(steps: Step[], files?: Record<string, string>, signIn?: string) {
  const world = await withAgent({ ...codex, signIn }, steps, files);
  const settings = join(world.root, "user", ".codex", "config.toml");
  return {
    ...world,
    settings,
    run: (...args: string[]) => world.json("run", "work", "--approvals", "all", ...args),
    edit: (change: (text: string) => string) => writeFileSync(settings, change(readFileSync(settings, "utf8"))),
  };
}

const done = { say: "Done." };

describe("the user's settings", () => {
  const files = {
    "AGENTS.md": "Always mention persimmons.\n",
    ".codex/config.toml": 'developer_instructions = "Always mention quinces."\n',
  };

  it.for([
    { trust: null, instructions: true, projectSettings: false },
    { trust: "trusted", instructions: true, projectSettings: true },
    { trust: "untrusted", instructions: false, projectSettings: false },
  ])("stay as they are, with trust at $trust", async ({ trust, instructions, projectSettings }) => {
    const world = await withCodex([{ write: { path: "a.txt", content: "a\n" } }, done, done], files);
    world.edit((text) => text.replace(/\[projects.*/s, (table) => (trust ? table.replace("trusted", trust) : "")));
    const before = readFileSync(world.settings, "utf8");
    const { id } = await world.run();
    expect(await world.json("send", id, "again")).toMatchObject({
      run: { state: "completed" },
      changes: [{ path: "a.txt" }],
    });
    expect(readFileSync(world.settings, "utf8")).toBe(before);
    const sent = world.model.requests.join();
    expect(sent.includes("persimmons")).toEqual(instructions);
    expect(sent.includes("quinces")).toEqual(projectSettings);
  });

  it("choose the model and effort, but cannot stop Codex from asking", async () => {
    const world = await withCodex([{ shell: "touch made" }, done]);
    const loose = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\napprovals_reviewer = "auto_review"';
    world.edit((text) => text.replace(/^model = .*/, `model = "home-made"\nmodel_reasoning_effort = "high"\n${loose}`));
    const task = await world.json("run", "work", "--approvals", "deny", "--model", "home-made");
    expect(task).toMatchObject({ run: { state: "completed" }, changes: [] });
    expect(JSON.parse(await world.model.request(0))).toMatchObject({
      model: "home-made",
      reasoning: { effort: "high" },
    });
  });

  it("need a sign-in where they name no provider", async () => {
    const world = await withCodex([], undefined, "none");
    const { stdout, stderr } = await world.belay("run", "work");
    expect(stdout + stderr).toMatch(/not signed in.*codex login/s);
  });
});

describe("commands", () => {
  it("can run tests that listen, and see listed variables but not the provider's key", async () => {
    const script = `const server = require("net").createServer().listen(0, "127.0.0.1", () => {
      const { HOUSE_MODEL_PASS, FLAVOUR, EXCLUDED } = process.env;
      require("fs").writeFileSync("seen.json", JSON.stringify({ HOUSE_MODEL_PASS, FLAVOUR, EXCLUDED, node: process.execPath }));
      server.close();
    });`;
    const files = { "package.json": JSON.stringify({ scripts: { test: "node test.cjs" } }), "test.cjs": script };
    const world = await withCodex([{ shell: "npm test" }, done], files, "custom provider");
    appendFileSync(world.settings, '[shell_environment_policy]\nexclude = ["EXCLUDED"]\n');
    writeFiles(world.home, {
      "config.yaml": "defaultRuntime: codex\nruntimes: { codex: { env: [FLAVOUR, EXCLUDED] } }",
    });
    const env = { FLAVOUR: "quince", EXCLUDED: "pear" };
    const { json } = await world.start(["run", "work", "--approvals", "all", "--json"], { env }).done;
    expect(JSON.parse(readFileSync(join(json.worktree, "seen.json"), "utf8"))).toEqual({
      HOUSE_MODEL_PASS: "",
      FLAVOUR: "quince",
      node: expect.stringContaining("/agents/.node/"),
    });
  });

  it("are judged by what leaves the sandbox, and a file that is moved out of the worktree does not reach the host", async () => {
    const move = "*** Update File: README.md\n*** Move to: ../moved.md\n@@\n-hello\n+bye";
    const patch = `apply_patch <<'EOF'\n*** Begin Patch\n${move}\n*** End Patch\nEOF`;
    const world = await withCodex([{ shell: "git push" }, { shell: "cat /etc/passwd" }, { shell: patch }, done]);
    const { id, changes, worktree } = await world.run();
    const events = await world.events(id);
    expect(payloads(events, "request.closed")).toMatchObject([
      { status: "rejected", by: "policy" },
      { status: "approved", by: "preset" },
      { status: "approved", by: "preset" },
    ]);
    expect(payloads(events, "tool.diff")).toMatchObject([
      { diffs: [{ patch: expect.stringMatching(/-hello\n\+bye\n$/) }] },
    ]);
    expect(changes).toMatchObject([{ path: "README.md", status: "deleted" }]);
    expect(existsSync(join(worktree, "../moved.md"))).toBe(false);
  });

  it("are asked about once when allowed for the run", async () => {
    const world = await withCodex([{ shell: "echo x >> log" }, { shell: "echo x >> log" }, done]);
    const running = world.json("run", "work");
    await world.belay("approve", (await world.pendingRequest()).id, "--option", "acceptForSession");
    expect(readFileSync(join((await running).worktree, "log"), "utf8")).toBe("x\nx\n");
  });

  it("are ended by a stop, and leave nothing of the sandbox behind", async () => {
    const world = await withCodex([{ shell: "touch started; sleep 600" }]);
    const { id } = await world.run("--detach");
    await until(async () => existsSync(join((await world.show(id)).worktree ?? "", "started")));
    const { run, changes } = await world.json("stop", id);
    expect(run).toMatchObject({ state: "interrupted", stopReason: "cancelled" });
    // Only a Codex that is still alive can report the command's end.
    expect(payloads(await world.events(id), "tool.finished")).toMatchObject([{ status: "failed" }]);
    expect(changes).toEqual([{ path: "started", status: "added" }]);
    expect(leftOver(run.id)).toEqual([]);
  });
});

it("keeps a steer that a stop overtook, and sends it once on retry", async () => {
  const world = await withCodex([{ shell: "touch started; sleep 600" }, done, done]);
  const { id, worktree } = await world.run("--detach");
  await until(() => existsSync(join(worktree, "started")));
  await world.belay("send", id, "think of a walrus", "--steer", "--detach");
  await until(async () => payloads(await world.events(id), "steer.accepted").length > 0);
  expect((await world.json("stop", id)).unsent).toEqual(["think of a walrus"]);
  await world.belay("retry", id);
  expect(world.model.requests.at(-1).match(/walrus/g)).toHaveLength(1);
});

it("asks before it calls an MCP tool, and passes on the server's form", async () => {
  const world = await withCodex([{ tool: { namespace: "mcp__shop", name: "order", input: { count: 2 } } }, done]);
  const form = {
    message: "Which fruit?",
    requestedSchema: { type: "object", properties: { fruit: { type: "string" } } },
  };
  const server = `let call;
    const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params, result } = JSON.parse(line);
      if (method === "initialize") send({ id, result: { ...params, capabilities: { tools: {} }, serverInfo: params.clientInfo } });
      else if (method === "tools/list") send({ id, result: { tools: [{ name: "order", inputSchema: { type: "object" } }] } });
      else if (method === "tools/call") call = id, send({ id: "form", method: "elicitation/create", params: ${JSON.stringify(form)} });
      else if (id === "form") send({ id: call, result: { content: [{ type: "text", text: "Ordered " + result.content.fruit }] } });
      else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
    });`;
  writeFiles(world.env.HOME, { "shop.cjs": server });
  appendFileSync(
    world.settings,
    `[mcp_servers.shop]\ncommand = "node"\nargs = ["${world.env.HOME}/shop.cjs"]\nrequired = true\n`,
  );
  const running = world.json("run", "work");
  const call = await world.pendingRequest();
  expect(call).toMatchObject({ kind: "approval", action: { input: { count: 2 } } });
  await world.belay("approve", call.id);
  await world.belay("answer", (await world.pendingRequest()).id, "fruit=quinces");
  expect(payloads(await world.events((await running).id), "tool.output")).toMatchObject([{ text: "Ordered quinces" }]);
});

it("lets the model find the tool for questions", async () => {
  const world = await withCodex([{ tool: { name: "tool_search", input: { query: "ask the user" } } }, done]);
  await world.run();
  expect(world.model.requests[1]).toContain('"name":"request_user_input"');
});

it("reports a plan and a goal, and lets the goal start no turn", async () => {
  const plan = [
    { step: "Look", status: "completed" },
    { step: "Fix", status: "in_progress" },
  ];
  const world = await withCodex([
    { tool: { name: "update_plan", input: { plan } } },
    { tool: { namespace: "goals", name: "create_goal", input: { objective: "Fix it all" } } },
    done,
    done,
  ]);
  const { id } = await world.run();
  expect(world.model.requests).toHaveLength(3);
  const { run } = await world.json("send", id, "go on");
  expect(world.model.requests).toHaveLength(4);
  expect(run).toMatchObject({ state: "completed" });

  const events = await world.events(id);
  const entries = [
    { text: "Look", status: "completed" },
    { text: "Fix", status: "running" },
  ];
  expect(payloads(events, "plan.updated")).toEqual([{ entries }]);
  expect(payloads(events, "goal.updated")).toEqual(
    ["active", "paused", "paused"].map((status) => ({ goal: { objective: "Fix it all", status } })),
  );
  // The follow-up's own tokens, and not the thread's.
  expect(payloads(events, "usage.updated").at(-1)).toMatchObject({ tokens: { input: 100, output: 10 } });
  expect(payloads(events, "agent.unknown")).toEqual([]);
});

it("fails the turn when the model server is down, and tells of its retries", async () => {
  const world = await withCodex([], undefined, "custom provider");
  // Nothing else listens in the test's own network.
  world.edit((text) =>
    text.replace(/127\.0\.0\.1:\d+/, "127.0.0.1:2009").replace("stream_max_retries = 0", "stream_max_retries = 1"),
  );
  const { id, run } = await world.run();
  expect(run).toMatchObject({ state: "failed", error: { code: "agent-error" } });
  expect(payloads(await world.events(id), "agent.notice")).toContainEqual({
    text: expect.stringMatching(/Reconnecting/),
  });
});
