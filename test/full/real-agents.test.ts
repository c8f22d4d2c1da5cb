import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { processes } from "../../src/process/table.ts";
import { cliIn, payloads } from "../support/cli.ts";
import { createRepository, filesHolding, git, scratchFolder, until, writeFiles } from "../support/scratch.ts";
import { agents, claude, gemini, type RealAgent } from "./support/agents.ts";
import { type Step, startModelServer } from "./support/model-server.ts";
import { openOfflineNetwork } from "./support/offline.ts";
import { requireRealAgents } from "./support/prerequisites.ts";

requireRealAgents();

/** The built CLI and a real agent, in a network that holds nothing but a model that follows `steps`. */
async function withAgent(agent: RealAgent, steps: Step[]) {
  const root = scratchFolder();
  const model = await startModelServer(steps);
  const network = await openOfflineNetwork(model.socketPath);
  onTestFinished(() => network.close().then(model.close));
  const home = join(root, "belay");
  const env = { ...(await agent.prepare(join(root, "user"), network.modelUrl)), BELAY_HOME: home };
  const passed = ["GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH"];
  const runtimes = { gemini: { adapter: "acp-stdio", command: "gemini", args: gemini.args, env: passed } };
  writeFiles(home, { "config.yaml": stringify({ defaultRuntime: agent.id, runtimes, timeouts: { startup: "90s" } }) });
  const repository = createRepository(join(root, "repository"));
  return { ...cliIn({ cwd: repository, env, prefix: network.prefix }), model, env, home, repository };
}

const leftOver = (runId: string) => processes.list(`BELAY_RUN=${runId}`).filter(({ marked }) => marked);

describe.for(agents)("$id", (agent) => {
  it("writes once approved, is refused a command, and follows up in a new process", async () => {
    const world = await withAgent(agent, [
      { write: { path: "answer.txt", content: "42\n" } },
      { shell: "rm README.md" },
      { think: "All that can be done is done.", say: "The answer is written." },
    ]);
    const running = world.belay("run", "remember the word persimmon", "--check", "grep 42 answer.txt", "--json");

    const write = await world.pendingRequest();
    const { id, worktree } = await world.show(write.taskId);
    expect(write).toMatchObject({ actionClass: "filesystem", objection: null, action: { diffs: [{ after: "42\n" }] } });
    expect(existsSync(join(worktree, "answer.txt"))).toBe(false);
    await world.belay("approve", write.id);
    const command = await world.pendingRequest();
    expect(command).toMatchObject({ actionClass: "shell", action: { command: "rm README.md" } });
    await world.belay("reject", command.id);

    const { code, json } = await running;
    expect([code, json.run.reply, json.changes]).toEqual([
      0,
      "The answer is written.",
      [{ path: "answer.txt", status: "added" }],
    ]);
    expect(json.checks).toMatchObject([{ status: "passed", stale: false }]);
    expect(leftOver(json.run.id)).toEqual([]);

    world.model.add({ say: "I still know it." });
    expect((await world.json("send", id, "what was the word?")).run).toMatchObject({
      state: "completed",
      reply: "I still know it.",
    });
    expect(world.model.requests.at(-1)).toMatch(/persimmon.*The answer is written.*what was the word/s);
    const events = await world.events(id);
    expect(
      payloads(events, "message.delta")
        .map(({ text }) => text)
        .join(""),
    ).toBe("The answer is written.I still know it.");
    expect(payloads(events, "tool.finished").map(({ status }) => status)).toEqual(["completed", "failed"]);
    expect(git(world.repository, "status", "--short", "--ignored")).toBe("");
  });

  it("is stopped in mid-answer, and takes a follow-up", async () => {
    const world = await withAgent(agent, [{ hang: "Let me think.\n" }]);
    const { id } = await world.json("run", "work", "--detach");
    await until(async () => (await world.show(id)).run.reply);
    const { run } = await world.json("stop", id);
    expect(run).toMatchObject({ state: "interrupted", stopReason: "cancelled" });
    expect(leftOver(run.id)).toEqual([]);
    world.model.add({ say: "Back." });
    expect((await world.json("send", id, "go on")).run).toMatchObject({ state: "completed", reply: "Back." });
  });

  it("is stopped with a request pending, which never runs", async () => {
    const world = await withAgent(agent, [{ shell: "rm README.md" }]);
    const { id } = await world.json("run", "work", "--detach");
    await world.pendingRequest();
    expect(await world.json("stop", id)).toMatchObject({
      run: { state: "interrupted", stopReason: "cancelled" },
      changes: [],
    });
    expect(await world.json("inbox")).toEqual([]);
  });

  it("leaves no shell running and no key stored when the supervisor is killed", async () => {
    const world = await withAgent(agent, [
      { shell: "env | tee seen.log" },
      { shell: "git -C . push" },
      { shell: "rm seen.log && touch started && sleep 600" },
    ]);
    const { id, worktree, run } = await world.json("run", "work", "--approvals", "all", "--detach");
    await until(() => existsSync(join(worktree, "started")));
    process.kill(run.supervisorPid, "SIGKILL");
    expect([(await world.belay("wait", id)).code, leftOver(run.id)]).toEqual([3, []]);
    const events = await world.events(id);
    expect(payloads(events, "request.closed")).toContainEqual(
      expect.objectContaining({ by: "policy", reason: "it pushes to a remote" }),
    );
    expect(
      payloads(events, "tool.output")
        .map(({ text }) => text)
        .join(""),
    ).toContain("API_KEY=[redacted]");
    expect(filesHolding(world.home, "made-up-")).toEqual([]);
  });

  it("is reported ready, with its models", async () => {
    const [report] = await (await withAgent(agent, [])).json("runtimes", agent.id);
    expect(report).toMatchObject({ status: "ready", manifest: { operations: { resume: "supported" } } });
    expect(report.models.length).toBeGreaterThan(1);
  });
});

describe("Claude", () => {
  it("asks a question, and the answer reaches the model", async () => {
    const world = await withAgent(claude, [
      { ask: { question: "Which colour?", options: ["Red", "Blue"] } },
      { say: "Noted." },
    ]);
    const running = world.belay("run", "work");
    const request = await world.pendingRequest();
    expect(request).toMatchObject({ kind: "question", title: "Which colour?" });
    await world.belay("answer", request.id, "ultramarine");
    expect((await running).code).toBe(0);
    expect(world.model.requests.at(-1)).toContain("ultramarine");
  });

  it("forks its conversation into another worktree, with the chosen model", async () => {
    const world = await withAgent(claude, [
      { say: "First." },
      { write: { path: "fork.txt", content: "here" } },
      { say: "Second." },
    ]);
    const parent = await world.json("run", "remember persimmon", "--model", "sonnet", "--approvals", "edits");
    const fork = await world.json("fork", parent.id, "another way");
    expect(readFileSync(join(fork.worktree, "fork.txt"), "utf8")).toBe("here");
    expect(world.model.requests.at(-1)).toContain("persimmon");
    expect(world.model.requests.map((body) => JSON.parse(body).model)).toEqual(
      Array(3).fill(expect.stringContaining("sonnet")),
    );
  });

  it("is not ready without a sign-in, and the run that finds out can be retried", async () => {
    const world = await withAgent(claude, [{ say: "Signed in." }]);
    const signedOut = (...args) => world.start([...args, "--json"], { env: { ANTHROPIC_API_KEY: undefined } }).done;
    expect((await signedOut("runtimes", "claude")).json).toMatchObject([
      { status: "found", problem: { code: "sign-in-required" } },
    ]);
    const { code, json } = await signedOut("run", "remember persimmon");
    expect([code, json.run.error.code]).toEqual([1, "sign-in-required"]);
    expect((await world.json("retry", json.id)).run.reply).toBe("Signed in.");
    expect(world.model.requests[0].match(/remember persimmon/g)).toHaveLength(1);
  });
});

it("refuses to fork Gemini, which cannot", async () => {
  const world = await withAgent(gemini, [{ say: "First." }]);
  const { id } = await world.json("run", "work");
  expect([(await world.json("fork", id, "more")).error.code, world.model.requests.length]).toEqual([
    "operation-unsupported",
    1,
  ]);
});
