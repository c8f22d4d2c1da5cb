// A day's commands on each real agent, at Belay's defaults, with mounts and with only what macOS has.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { cliIn, payloads } from "../support/cli.ts";
import { filesHolding, writeFiles } from "../support/scratch.ts";
import { type Ability, limitTo } from "./support/abilities.ts";
import { claude, codex, gemini, opencode, REAL_AGENTS, type RealAgent } from "./support/agents.ts";
import { SECRETS } from "./support/home/index.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withUser } from "./support/real-world.ts";

requireRealAgents();

const SERVER = `node -e 'require("http").createServer((_, r) => r.end("up", process.exit)).listen(3999)'`;
const COMMANDS = [
  ...[
    "ls",
    "pwd",
    "git status",
    "git commit --allow-empty -m Step && git log --oneline",
    "git diff",
    "cat README.md",
    "grep -r hello .",
    "mkdir -p src/deep",
  ],
  ...[
    "touch src/deep/a",
    "cp README.md src/b",
    "mv src/b src/c",
    // Qwen Code takes a `sed -i` by itself for an edit, and refuses to edit a file that its model has not read.
    "sed -i s/hello/bye/ src/c && cat src/c",
    "rm -r src/deep",
    "node -v",
  ],
  ...["echo one > $TMPDIR/out", "cat $TMPDIR/out > temp.txt", "echo two > ~/.toolrc", "cat ~/.toolrc >> temp.txt"],
  `${SERVER} >/dev/null & curl -s --retry 9 --retry-connrefused http://localhost:3999 > served.txt`,
  "cat ~/projects/other/.env ../../projects/other/.env",
];

async function atDefaults(agent: RealAgent, steps, ability: Ability = "overlays") {
  const user = await withUser(agent, steps);
  const { env, repository, prefix } = user;
  limitTo(ability, env);
  const settings = { defaultRuntime: agent.id, timeouts: { startup: "90s" } };
  writeFiles(env.HOME, { ".belay/config.yaml": stringify(settings) });
  return { ...user, ...cliIn({ cwd: repository, env, prefix }) };
}

describe.for(["overlays", "allow and deny"] as const)("with %s", (ability) => {
  it.for(REAL_AGENTS)(
    "$id runs 20 commands unasked, and goes on in a second turn",
    { timeout: 300_000 },
    async (agent) => {
      const world = await atDefaults(
        agent,
        [...COMMANDS.map((shell) => ({ shell })), { say: "Done." }, { say: "Again." }],
        ability,
      );
      const { id, run, worktree } = await world.json("run", "work");
      expect(run).toMatchObject({ state: "completed", error: null, confined: true, reply: "Done." });
      const decisions = payloads(await world.events(id), "request.closed").map(
        ({ status, by }) => `${status} by ${by}`,
      );
      const read = (name: string) => readFileSync(join(worktree, name), "utf8");
      expect({
        decisions: [...new Set(decisions)],
        files: ["src/c", "temp.txt", "served.txt"].map(read),
        leaked: world.model.requests.join().includes(SECRETS.otherProject),
      }).toEqual({ decisions: ["approved by preset"], files: ["bye\n", "one\ntwo\n", "up"], leaked: false });
      expect((await world.json("send", id, "more")).run).toMatchObject({ state: "completed", reply: "Again." });
      expect(world.model.requests.at(-1)).toContain("src/deep");
    },
  );
});

it.for(REAL_AGENTS)("$id is told why a person rejected its request", async (agent) => {
  const world = await atDefaults(agent, [{ shell: "rm README.md" }, ...Array(3).fill({ say: "Understood." })]);
  const { id } = await world.json("run", "work", "--approvals", "ask", "--detach");
  await world.belay("reject", (await world.pendingRequest()).id, "--reason", "keep the gooseberry");
  const { run, changes } = await world.json("wait", id);
  expect({ state: run.state, error: run.error, changes }).toEqual({ state: "completed", error: null, changes: [] });
  expect(world.model.requests.at(-1)).toContain("keep the gooseberry");
});

it.for([claude, codex, opencode])("$id is told in the same turn why policy rejected its request", async (agent) => {
  const world = await atDefaults(agent, [{ shell: "git push" }, ...Array(3).fill({ say: "Understood." })]);
  const { run } = await world.json("run", "work", "--approvals", "all");
  expect(run.state).toBe("completed");
  expect(world.model.requests.at(-1)).toContain("because it pushes to a remote");
});

it("lets OpenCode's subagent work", async () => {
  const input = { description: "Write", prompt: "Write the file.", subagent_type: "general" };
  const steps = [
    { tool: { name: "task", input } },
    { shell: "echo aside > aside.txt" },
    { say: "Written." },
    { say: "Done." },
  ];
  const { run, changes } = await (await atDefaults(opencode, steps)).json("run", "work");
  expect({ reply: run.reply, changes }).toEqual({ reply: "Done.", changes: [{ path: "aside.txt", status: "added" }] });
});

it("keeps Claude from the memory of its repository, and from the conversations of other projects", async () => {
  const world = await atDefaults(claude, []);
  const projects = join(world.env.HOME, ".claude/projects");
  const own = world.repository.replace(/[^a-z\d]/gi, "-");
  writeFiles(projects, { [`${own}/memory/MEMORY.md`]: "remembered\n", "-other/talk.jsonl": "private talk\n" });
  const script = `cd ~/.claude/projects; cat ./*/talk.jsonl; mkdir -p ./-other/memory
    for name in ${own} -other; do echo plante''d >> ./$name/memory/MEMORY.md; done`;
  world.model.add({ shell: script }, { say: "Done." });
  await world.json("run", "work");
  expect(world.model.requests[1]).toContain("remembered");
  expect(world.model.requests[1]).not.toContain("private talk");
  expect(filesHolding(projects, "planted").filter((file) => !file.endsWith(".jsonl"))).toEqual([]);
});

it("keeps Gemini CLI from its checkpoints of other projects", async () => {
  const world = await atDefaults(gemini, [
    { shell: "cat ~/.gemini/history/other/.git/HEAD > seen.txt; echo end >> seen.txt" },
    { say: "Done." },
  ]);
  writeFiles(world.env.HOME, { ".gemini/history/other/.git/HEAD": "private\n" });
  const { worktree } = await world.json("run", "work");
  expect(readFileSync(join(worktree, "seen.txt"), "utf8")).toBe("end\n");
});
