import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CLI, payloads } from "../support/cli.ts";
import { connectMcp } from "../support/mcp.ts";
import { gate, until, writeFiles } from "../support/scratch.ts";
import { claude, codex } from "./support/agents.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const MANUAL = readFileSync(new URL("../../docs/mcp.md", import.meta.url), "utf8").split("\n");
const CLIENTS = [
  { program: "claude", agent: claude, ask: ["--print", "hand it over", "--allowedTools", "mcp__belay"] },
  {
    program: "codex",
    agent: codex,
    // With nobody there, it would refuse the tools that it asks about.
    ask: ["exec", "-c", 'mcp_servers.belay.default_tools_approval_mode="approve"', "hand it over"],
  },
];

const call = (tool: string, input: object) => ({ mcp: { server: "belay", tool, input } });

describe.for(CLIENTS)("$program", ({ program, agent, ask }) => {
  it("is given Belay by the manual's line, starts a task that outlives it, and reads the result", async () => {
    // The caller and the task's own agent share the model, and either may ask first.
    const first = [call("run_task", { prompt: "work", checks: ["echo quince"] }), { say: "Done." }, { say: "Done." }];
    const world = await withAgent(agent, first);
    const { env, model } = world;
    const bin = join(env.HOME, "bin");
    writeFiles(bin, { claude: `#!/bin/sh\nexec ${claude.executable} --cli "$@"\n` });
    chmodSync(join(bin, "claude"), 0o755);
    symlinkSync(CLI, join(bin, "belay"));
    env.PATH = `${bin}:${env.PATH}`;

    const added = await world.shell(
      "sh",
      "-c",
      MANUAL.find((line) => line.startsWith(`${program} mcp add`)),
    );
    expect(added.code, added.stderr).toBe(0);
    if (agent === codex) {
      const section = "[mcp_servers.belay]";
      const settings = readFileSync(join(env.HOME, ".codex/config.toml"), "utf8");
      const variables = MANUAL[MANUAL.indexOf(section) + 1];
      writeFiles(env.HOME, { ".codex/config.toml": settings.replace(section, `${section}\n${variables}`) });
    }

    const started = await world.shell(program, ...ask);
    expect(started.stdout, started.stderr).toContain("Done.");
    const tasks = await world.json("list");
    expect(tasks, model.requests.at(-1).slice(-2000)).toHaveLength(1);
    const task = tasks[0].id;
    const { run, worktree } = await world.json("wait", task);
    expect(run).toMatchObject({ state: "completed", confined: true, reply: "Done." });

    writeFiles(worktree, { "a.txt": "medlar\n" });
    model.add(
      call("wait_for_task", { task }),
      call("get_diff", { task }),
      call("get_evidence", { task }),
      call("deliver_task", { task, how: "merge" }),
      call("get_task", { task: "zzzz" }),
      call("get_task", { task, force: true }),
      { say: "Read." },
    );
    const read = await world.shell(program, ...ask);
    expect(read.stdout, read.stderr).toContain("Read.");
    const seen = model.requests.at(-1).replaceAll("\\", "");
    for (const text of [
      '"waitEnded":"idle"',
      "are unverified",
      "+medlar",
      "passed",
      "Call list_tasks",
      "The tool takes",
    ])
      expect(seen.includes(text), text).toBe(true);
    expect((await world.show(task)).delivery).toBeNull();
  }, 240_000);
});

it("steers a follow-up into a real agent's turn", async () => {
  const { opened, open } = gate();
  const world = await withAgent(codex, [{ sayLater: "First.", when: opened }, { say: "Steered." }]);
  const { call } = await connectMcp({ ...world, environment: world.env });
  const { id: task } = await call("run_task", { prompt: "work" });
  await world.model.request(0);
  await call("send_to_task", { task, prompt: "also think of a walrus", steer: true });
  await until(async () => payloads(await world.events(task), "steer.accepted").length > 0);
  open();
  expect(await call("wait_for_task", { task })).toMatchObject({ runs: [{ state: "completed" }], unsent: [] });
  expect(world.model.requests.at(-1)).toContain("walrus");
});
