// A runtime's folders after a run in Belay, against those of a twin who has only ever run the agent directly.
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { gate, writeFiles } from "../support/scratch.ts";
import { claude, codex, copilot, gemini, grok, opencode, qwen } from "./support/agents.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent, withUser } from "./support/real-world.ts";

requireRealAgents();

const hello = { say: "Hello." };
const habitsIn = (request: string) => [...new Set(request.match(/habit(-[a-z]+)+/g))].sort();

/** `own` is what the runtime itself writes when it is driven over its protocol, and not in a direct run. */
const AGENTS = [
  { agent: claude, folders: [".claude"], own: [".claude/.last-cleanup", ".claude/state"] },
  { agent: codex, folders: [".codex"], own: [] },
  { agent: opencode, folders: [".config/opencode", ".local/share/opencode", ".local/state/opencode"], own: [] },
  { agent: grok, folders: [".grok"], own: [] },
  { agent: gemini, folders: [".gemini"], own: [".gemini/installation_id"] },
  { agent: copilot, folders: [".copilot"], own: [] },
  { agent: qwen, folders: [".qwen"], own: [".qwen/sessions", ".qwen/.openai-logs-cleanup"] },
];

describe.for(AGENTS)("$agent.id", ({ agent, folders, own }) => {
  const entriesOf = ({ env }) =>
    [
      ...readdirSync(env.HOME),
      ...folders.flatMap((folder) => readdirSync(join(env.HOME, folder)).map((name) => join(folder, name))),
    ]
      .filter((name) => !/-(wal|shm)$/.test(name))
      // Qwen Code makes one of these for each folder that it works in.
      .map((name) => name.replace(/(?<=logs-cleanup)-\w+$/, ""));

  it("is the same agent outside Belay, during a run and after it", { timeout: 240_000 }, async () => {
    const twin = await withUser(agent, [hello]);
    await twin.directly("hello");
    const { opened, open } = gate();
    const world = await withAgent(agent, [{ sayLater: "In Belay.", when: opened }, hello, hello, hello]);
    const settings = world.ownFiles();
    const [{ problem, models }] = await world.json("runtimes", agent.id);
    expect(problem).toBeNull();
    const { id } = await world.json("run", "work", "--detach");
    await world.model.request(0);
    const during = await world.directly("hello");
    open();
    await world.belay("wait", id);
    // Nothing guards the settings here, and a model that is chosen for one task must not become the default.
    const unconfined = await world.json("run", "work", "--sandbox", "off", "--model", models.at(-1).id);
    const extra = entriesOf(world).filter(
      (name) => ![".belay", "belay-worktrees", ...own, ...entriesOf(twin)].includes(name),
    );
    const after = await world.directly("hello");

    expect({ unconfined: unconfined.run.state, extra }).toEqual({
      unconfined: "completed",
      extra: [],
    });
    expect(world.ownFiles()).toEqual(settings);
    expect([during, after]).toMatchObject(Array(2).fill({ code: 0, stdout: expect.stringContaining("Hello.") }));
    const seen = (model, index) => ({ habits: habitsIn(model.requests[index]), model: model.models[index] });
    expect([seen(world.model, 1), seen(world.model, 3)]).toEqual(Array(2).fill(seen(twin.model, 0)));
  });
});

describe("Claude's older state file", () => {
  it("is removed if an earlier run left it empty, and Claude Code has its tool servers again", async () => {
    const world = await withAgent(claude, [hello]);
    writeFiles(world.env.HOME, { ".claude/.config.json": "" });
    chmodSync(join(world.env.HOME, ".claude/.config.json"), 0o444);
    await world.belay("list");
    expect(existsSync(join(world.env.HOME, ".claude/.config.json"))).toBe(false);
    await world.directly("hello");
    expect(world.model.requests[0]).toContain("mcp__notes__find_note");
  });

  it("cannot be planted by an agent, even one that then locks the folder", async () => {
    const script = "cd ~/.claude; echo planted > .config.json; chmod 500 .";
    const world = await withAgent(claude, [{ shell: "sh try.sh" }, hello], { "try.sh": script });
    const { id } = await world.json("run", "work", "--approvals", "all");
    const folder = join(world.env.HOME, ".claude");
    const kept = readdirSync(folder).filter((name) => name.startsWith(".config.json"));
    expect(kept).not.toContain(".config.json");
    expect(kept.map((name) => readFileSync(join(folder, name), "utf8"))).toContain("planted\n");
    expect(payloads(await world.events(id), "sandbox.blocked")).toContainEqual(
      expect.objectContaining({ what: `creating ${folder}/.config.json` }),
    );
  });
});
