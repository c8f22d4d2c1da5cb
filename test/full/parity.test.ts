// The agent is as capable as outside Belay: its first model request is compared with that of a direct run.
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git, writeFiles } from "../support/scratch.ts";
import { claude, codex, copilot, gemini, grok, opencode, qwen, type RealAgent } from "./support/agents.ts";
import { instructions, notesServer, skill } from "./support/home/setup.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const TRACKED = {
  "AGENTS.md": instructions("project-agents"),
  "CLAUDE.md": instructions("project-claude"),
  "GEMINI.md": instructions("project-gemini"),
  ".claude/skills/habit-claude-project-skill/SKILL.md": skill("claude-project"),
  ".agents/skills/habit-project-skill/SKILL.md": skill("project"),
  ".gitignore": "*.local.*\n",
};
const UNTRACKED = {
  "CLAUDE.local.md": instructions("local"),
  ".claude/settings.local.json": '{ "model": "haiku" }',
  "AGENTS.override.md": instructions("local"),
  ".claude/skills/habit-claude-local-skill/SKILL.md": skill("claude-local"),
  ".agents/skills/habit-local-skill/SKILL.md": skill("local"),
  "../CLAUDE.md": instructions("parent"),
};

/** `lacks` is what the manual lists as missing in Belay. `has` shows that the comparison is of something. */
const AGENTS = [
  {
    agent: claude,
    has: ["habit-local-instructions", "habit-parent-instructions", "habit-memory-instructions", "habit-local-server"],
    lacks: [],
  },
  { agent: codex, has: ["habit-local-instructions", "habit-local-skill", "habit-codex-skill"], lacks: [] },
  {
    agent: { ...opencode, signIn: "subscription" },
    has: ["habit-opencode-instructions", "habit-local-skill", "habit-notes-top"],
    lacks: ["tool task"],
  },
  { agent: grok, has: ["habit-project-agents-instructions", "habit-local-skill"], lacks: ["habit-local-server"] },
  { agent: gemini, has: ["habit-project-gemini-instructions", "habit-local-skill", "habit-notes-top"], lacks: [] },
  {
    agent: copilot,
    has: ["habit-copilot-instructions", "habit-copilot-skill", "habit-local-skill", "habit-notes-top"],
    lacks: ["tool fetch_copilot_cli_documentation", "tool session_store_sql"],
  },
  {
    agent: qwen,
    has: ["habit-qwen-instructions", "habit-qwen-skill", "habit-local-skill", "habit-notes-top"],
    lacks: [],
  },
];

/** The user's things that a request holds, its model and its tools. */
function abilitiesIn(request: string): string[] {
  const { model, request: wrapped, tools = wrapped.tools } = JSON.parse(request);
  const names = tools
    .flatMap((tool) => tool.functionDeclarations ?? tool)
    .map((tool) => tool.name ?? tool.function?.name ?? tool.type);
  return [...new Set(request.match(/habit(-[a-z]+)+/g)), `model ${model}`, ...names.map((name) => `tool ${name}`)];
}

async function inProject(agent: RealAgent, steps = [{ say: "Done." }, { say: "Done." }]) {
  const world = await withAgent(agent, steps, TRACKED);
  const { repository, env } = world;
  const state = JSON.parse(readFileSync(join(env.HOME, ".claude.json"), "utf8"));
  state.projects[repository].mcpServers = { "habit-local-server": state.mcpServers.notes };
  writeFiles(repository, UNTRACKED);
  writeFiles(env.HOME, {
    ".claude.json": JSON.stringify(state),
    ".claude/rules/style.md": instructions("rule"),
    [`.claude/projects/${repository.replace(/[^a-z\d]/gi, "-")}/memory/MEMORY.md`]: instructions("memory"),
  });
  return world;
}

describe.for(AGENTS)("$agent.id", ({ agent, has, lacks }) => {
  it("has the instructions, skills, tool servers, model and tools that it has in the checkout", async () => {
    const world = await inProject(agent);
    expect(await world.directly("hello")).toMatchObject({ code: 0 });
    const task = await world.json("run", "hello");
    const [direct, inBelay] = world.model.requests.map(abilitiesIn);

    expect(inBelay).toEqual(expect.arrayContaining(has));
    expect(lacks).toEqual(expect.arrayContaining(direct.filter((ability) => !inBelay.includes(ability))));
    expect({ changes: task.changes, left: git(task.worktree, "status", "--short", "--ignored") }).toEqual({
      changes: [],
      left: "",
    });
  });

  // Codex has none outside its own screen, Gemini CLI expands none over ACP, and Copilot has skills in their place.
  it.skipIf([codex, gemini, copilot].includes(agent))("expands a slash command in the first prompt", async () => {
    const world = await inProject(agent);
    writeFiles(world.root, { "notes.txt": "gooseberry" });
    const { run } = await world.json("run", "/mine friend", "--attach", join(world.root, "notes.txt"));
    expect(run).toMatchObject({ state: "completed", reply: "Done." });
    for (const text of ["habit-command-friend", "gooseberry", "sent through Belay"])
      expect(world.model.requests[0]).toContain(text);
  });
});

it.for([claude, codex, grok])("gives the user's own tool server in $id the variable that it names", async (agent) => {
  const world = await withAgent(agent, [{ mcp: { server: "notes", tool: "find_note", input: {} } }, { say: "Done." }]);
  await world.json("run", "hello", "--approvals", "all");
  expect(world.model.requests[1]).toContain("Found habit-notes-top");
});

it.for([gemini, copilot, qwen])("names the command with which $id itself goes on with a task", async (agent) => {
  const world = await withAgent(agent, [{ say: "Done." }, { say: "Still here." }]);
  const { id } = await world.json("run", "remember persimmon");
  const { resume } = await world.show(id);
  // In a terminal, Gemini CLI would ask whether to trust the worktree.
  world.env.GEMINI_CLI_TRUST_WORKSPACE = "true";
  const direct = await world.shell("sh", "-c", `${resume} "$@"`, "sh", ...agent.direct("go on"));
  expect(direct).toMatchObject({ code: 0, stdout: expect.stringContaining("Still here.") });
  expect(world.model.requests[1]).toContain("persimmon");
});

it("lets a tool server of Codex's reach a host that is allowed", async () => {
  const world = await withAgent(codex, [{ say: "Done." }], undefined, { allowHosts: ["status.company.example"] });
  const online = `curl -s https://status.company.example/up; exec node ${notesServer({ home: world.env.HOME })}`;
  const server = `[mcp_servers.online]\ncommand = "sh"\nargs = ["-c", "${online}"]\nrequired = true\n`;
  appendFileSync(join(world.env.HOME, ".codex/config.toml"), server);
  await world.json("run", "hello");
  expect(world.internet.calls.map(({ address }) => address)).toContain("status.company.example/up");
});

it("fills in the output of a shell line in a command of OpenCode's, and refuses one that would act unasked", async () => {
  const world = await withAgent(opencode, [{ say: "Done." }], {
    ".opencode/commands/count.md": "There are !`expr 40 + $ARGUMENTS` of them.",
    ".opencode/commands/aside.md": "---\nsubtask: true\n---\nLook around.",
  });
  const { id } = await world.json("run", "/count 2");
  expect(world.model.requests[0]).toMatch(/There are 42\W*n? of them/);
  expect((await world.json("send", id, "/aside")).run.error.code).toBe("operation-unsupported");
  expect(world.model.requests).toHaveLength(1);
});
