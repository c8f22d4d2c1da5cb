import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { png } from "../support/image.ts";
import { filesHolding, filesUnder, gate, git, until, writeFiles } from "../support/scratch.ts";
import { isRunning } from "../support/world.ts";
import { codex, cursor } from "./support/agents.ts";
import { MATRIX } from "./support/matrix.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { leftOver, withAgent } from "./support/real-world.ts";

requireRealAgents();

describe.for(MATRIX)("$name", (runtime) => {
  const { agent } = runtime;

  it("writes once approved, is refused a command, resumes, and keeps to its settings and instructions", async () => {
    const [settingsFile, settings] = runtime.settings;
    const files = {
      "README.md": "hello\n",
      [settingsFile]: settings,
      [runtime.instructions ?? "AGENTS.md"]: "The mascot is a quokka.\n",
    };
    const afterRejection = runtime.goesOnAfterRejection ? [{ say: "Refused." }] : [];
    const steps = [
      { write: { path: "answer.txt", content: "42\n" } },
      { think: "Pondering.", say: "Written." },
      { shell: "rm README.md" },
      ...afterRejection,
    ];
    const world = await withAgent(agent, steps, files);
    const userSettings = filesUnder(world.env.HOME).map((path) => [path, readFileSync(path, "latin1")]);

    const running = world.belay("run", "remember the word persimmon", "--check", "grep 42 answer.txt", "--json");
    const write = await world.pendingRequest();
    const { id, worktree } = await world.show(write.taskId);
    expect(write).toMatchObject({ actionClass: "filesystem", objection: null });
    expect((await world.belay("inbox")).stdout).toContain("+42");
    expect(existsSync(join(worktree, "answer.txt"))).toBe(false);
    await world.belay("approve", write.id);
    const { code, json } = await running;
    expect([code, json.run.reply, json.changes]).toEqual([0, "Written.", [{ path: "answer.txt", status: "added" }]]);
    expect(leftOver(json.run.id)).toEqual([]);
    // Codex's model has to search for its tool, and the fixture lists none.
    expect(/"name":"(ask_?user\w*|question)"/i.test(world.model.requests[0])).toBe(
      runtime.question && ![codex, cursor].includes(agent),
    );
    if (runtime.instructions) expect(world.model.requests[0]).toContain("quokka");

    const following = world.json("send", id, "now tidy up");
    const command = await world.pendingRequest();
    expect(command).toMatchObject({
      actionClass: "shell",
      action: { command: expect.stringContaining("rm README.md") },
    });
    await world.belay("reject", command.id);
    const task = await following;
    expect(task.run).toMatchObject(
      runtime.goesOnAfterRejection
        ? { state: "completed", reply: "Refused." }
        : { state: "interrupted", error: { code: "ended-by-rejection" } },
    );
    expect(task.changes).toEqual(json.changes);
    expect(world.model.requests[2]).toMatch(/persimmon.*Written\..*now tidy up/s);

    const events = await world.events(id);
    const said = (kind) =>
      payloads(events, kind)
        .map(({ text }) => text)
        .join("");
    expect([said("message.delta"), said("thought.delta")]).toEqual([
      `Written.${task.run.reply}`,
      expect.stringContaining("Pondering."),
    ]);
    expect(payloads(events, "agent.unknown")).toEqual([]);

    // The scripted model reports 100 tokens in and 10 out for each request, and the first run made two.
    expect(json.run.tokens).toEqual(runtime.tokens ? { input: 200, output: 20 } : null);
    expect(json.run.cost?.amount > 0).toBe(runtime.cost);
    if (runtime.tokens && runtime.goesOnAfterRejection) expect(task.usage.tokens).toEqual({ input: 400, output: 40 });
    if (runtime.cost) expect(task.run.cost.amount).toBeLessThanOrEqual(json.run.cost.amount * 1.01);

    for (const [path, content] of userSettings) expect(readFileSync(path, "latin1")).toBe(content);
    expect(git(world.repository, "status", "--short", "--ignored")).toBe("");
    expect(git(worktree, "status", "--short", "--ignored")).toBe("?? answer.txt");
  });

  it("streams, is stopped in mid-answer and with a request pending, and takes a follow-up", async () => {
    const world = await withAgent(agent, [{ hang: "Let me think.\n" }, { shell: "rm README.md" }]);
    const { id } = await world.json("run", "remember persimmon", "--detach");
    await until(async () => (await world.show(id)).run.reply);
    const { run } = await world.json("stop", id);
    expect([run.state, run.stopReason === null, leftOver(run.id)]).toEqual(["interrupted", false, []]);

    await world.json("send", id, "go on", "--detach");
    await world.pendingRequest();
    expect(world.model.requests.at(-1)).toContain("persimmon");
    expect(await world.json("stop", id)).toMatchObject({ run: { state: "interrupted" }, changes: [] });
    expect(await world.json("inbox")).toEqual([]);
  });

  it.runIf(runtime.question)("asks a question, and the answer reaches the model", async () => {
    const world = await withAgent(agent, [
      { ask: { question: "Which colour?", options: ["Red", "Teal"] } },
      { say: "Noted." },
    ]);
    const running = world.belay("run", "work");
    const request = await world.pendingRequest();
    expect(request).toMatchObject({ kind: "question", title: "Which colour?" });
    await world.belay("answer", request.id, "teal");
    expect((await running).code).toBe(0);
    const times = (word) => world.model.requests.at(-1).match(new RegExp(`\\b${word}\\b`, "g"))?.length ?? 0;
    expect(times("Teal")).toBeGreaterThan(times("Red"));
  });

  it("takes a chosen model and attachments, then steers and forks or refuses to", async () => {
    const { opened, open } = gate();
    const world = await withAgent(agent, [{ sayLater: "First.", when: opened }]);
    const [report] = await world.json("runtimes", agent.id);
    expect(report).toMatchObject({ status: "ready", manifest: { agent: { version: expect.stringMatching(/^\d/) } } });
    const current = report.controls.find(({ category }) => category === "model").value;
    const model = report.models.findLast(({ id, images }) => images && id !== current).id;

    writeFiles(world.root, { "notes.txt": "the code word is gooseberry", "picture.png": png() });
    const attach = ["notes.txt", "picture.png"].flatMap((name) => ["--attach", join(world.root, name)]);
    const { id } = await world.json(
      "run",
      "remember persimmon",
      "--model",
      model,
      "--approvals",
      "edits",
      "--detach",
      ...attach,
    );
    const request = await world.model.request(0);
    expect(request).toContain("gooseberry");
    expect(request).toMatch(/image\/(png|jpeg)/);
    expect(world.model.models[0]).toContain(model.split("/").at(-1));

    const steered = await world.belay("send", id, "also think of a walrus", "--steer", "--detach", "--json");
    if (runtime.steer) {
      world.model.add({ say: "Steered." });
      await until(async () => payloads(await world.events(id), "steer.accepted").length > 0);
    } else expect([steered.code, steered.json.error.code]).toEqual([2, "operation-unsupported"]);
    open();
    expect(await world.json("wait", id)).toMatchObject({ run: { state: "completed" }, unsent: [] });
    expect(world.model.requests.at(-1).includes("walrus")).toBe(runtime.steer);
    expect(payloads(await world.events(id), "run.started")).toHaveLength(1);

    const before = world.model.requests.length;
    world.model.add({ write: { path: "fork.txt", content: "here\n" } }, { say: "Second." });
    const fork = await world.json("fork", id, "another way");
    if (!runtime.fork)
      return expect([fork.error.code, world.model.requests.length]).toEqual(["operation-unsupported", before]);
    expect([fork.changes, (await world.show(id)).changes]).toEqual([[{ path: "fork.txt", status: "added" }], []]);
    expect([world.model.requests.at(-1), world.model.models.at(-1)]).toEqual([
      expect.stringContaining("persimmon"),
      world.model.models[0],
    ]);
  });

  it("fails on an unknown model before any prompt, and on a model's error with its words", async () => {
    const world = await withAgent(agent, [{ error: 400 }]);
    const { id, run } = await world.json("run", "work", "--model", "no-such-model");
    expect([run.error.code, world.model.requests]).toEqual(["choice-unavailable", []]);
    await world.belay("controls", id, "model", "--reset");
    const { code, json } = await world.belay("retry", id, "--json");
    expect([code, json.run.error.code, json.run.error.message]).toEqual([
      1,
      "agent-error",
      expect.stringContaining("Scripted failure"),
    ]);
  });

  it("is held to policy, and leaves no process and no key when it is killed in mid-turn", async () => {
    const world = await withAgent(agent, [
      { shell: "env | tee seen.log" },
      { shell: "rm seen.log && touch started && sleep 600" },
    ]);
    const { id, worktree, run } = await world.json("run", "work", "--approvals", "all", "--detach");
    await until(() => existsSync(join(worktree, "started")));
    process.kill(leftOver(run.id).find(({ parent }) => parent === run.supervisorPid).pid, "SIGKILL");
    expect([(await world.belay("wait", id)).code, leftOver(run.id)]).toEqual([3, []]);
    expect(
      payloads(await world.events(id), "tool.output")
        .map(({ text }) => text)
        .join(""),
    ).toContain("BELAY_RUN=");
    expect(filesHolding(world.home, "made-up-")).toEqual([]);

    world.model.add({ shell: "git -C . push" }, { say: "Refused." });
    await world.belay("retry", id);
    expect(payloads(await world.events(id), "request.closed").at(-1)).toMatchObject({
      by: "policy",
      reason: "it pushes to a remote",
    });
  });

  it("changes nothing with what it says after its run was replaced", async () => {
    const { opened, open } = gate();
    const world = await withAgent(agent, [{ sayLater: "From the past.", when: opened }]);
    const { id, run } = await world.json("run", "work", "--detach");
    await world.model.request(0);

    // With the write lock held, the supervisor is never frozen in the middle of a write of its own.
    const db = new Sqlite(join(world.home, "store.db"));
    db.exec("BEGIN IMMEDIATE; UPDATE runs SET generation = generation + 1");
    process.kill(run.supervisorPid, "SIGSTOP");
    const stored = db.exec("COMMIT").prepare("SELECT count(*) FROM events").pluck().get();
    open();
    await world.model.answered(0);
    process.kill(run.supervisorPid, "SIGCONT");
    await until(() => !isRunning(run.supervisorPid));
    expect(db.prepare("SELECT count(*) FROM events").pluck().get()).toBe(stored);
    db.close();
    expect([(await world.show(id)).run, leftOver(run.id)]).toMatchObject([
      { state: "recovery-required", reply: "" },
      [],
    ]);
  });
});
