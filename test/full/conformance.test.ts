import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { git } from "../support/scratch.ts";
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
    const userSettings = world.ownFiles();

    const running = world.belay("run", "remember the word persimmon", "--check", "grep 42 answer.txt", "--json");
    const write = await world.pendingRequest();
    const { id, worktree } = await world.show(write.taskId);
    expect(write).toMatchObject({ actionClass: "filesystem", objection: null });
    expect((await world.belay("inbox")).stdout).toContain("+42");
    expect(existsSync(join(worktree, "answer.txt"))).toBe(false);
    await world.belay("approve", write.id);
    const { code, json } = await running;
    expect({ code, reply: json.run.reply, changes: json.changes }).toEqual({
      code: 0,
      reply: "Written.",
      changes: [{ path: "answer.txt", status: "added" }],
    });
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
    expect(said("message.delta")).toEqual(`Written.${task.run.reply}`);
    expect(said("thought.delta")).toEqual(expect.stringContaining("Pondering."));
    expect(payloads(events, "agent.unknown")).toEqual([]);

    // The scripted model reports 100 tokens in and 10 out for each request, and the first run made two.
    expect(json.run.tokens).toEqual(runtime.tokens ? { input: 200, output: 20 } : null);
    expect(json.run.cost?.amount > 0).toBe(runtime.cost);
    if (runtime.tokens && runtime.goesOnAfterRejection) expect(task.usage.tokens).toEqual({ input: 400, output: 40 });
    if (runtime.cost) expect(task.run.cost.amount).toBeLessThanOrEqual(json.run.cost.amount * 1.01);

    expect(world.ownFiles()).toEqual(userSettings);
    expect(git(world.repository, "status", "--short", "--ignored")).toBe("");
    expect(git(worktree, "status", "--short", "--ignored")).toBe("?? answer.txt");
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
});
