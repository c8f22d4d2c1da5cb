import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git, writeFiles } from "./support/scratch.ts";
import { createWorld, killHard } from "./support/world.ts";

/** Its prompt is the body of a function of `agent` and `fs`. It replies with what that returns. */
const obedient = {
  capabilities: { loadSession: true },
  turn: async (agent, prompt) => {
    const reply = await new Function("agent", "fs", `return (async () => { ${prompt} })()`)(agent, agent.fs);
    await agent.say(String(reply));
  },
};
const READ = 'return fs.existsSync("CLAUDE.local.md") && fs.readFileSync("CLAUDE.local.md")';

describe("the checkout's untracked instructions", () => {
  it.for(["ignored", "not ignored"])(
    "are there for each turn as they are then, and in nothing else: %s",
    async (kind) => {
      const world = createWorld(obedient, { files: { ".gitignore": kind === "ignored" ? "*.local.md\n" : "" } });
      writeFiles(world.repository, { "CLAUDE.local.md": "first", ".agents/skills/mine/SKILL.md": "", "draft.md": "" });
      const task = await world.json("run", READ, "--check", "test ! -e CLAUDE.local.md");
      expect(task).toMatchObject({ run: { reply: "first" }, changes: [], checks: [{ status: "passed" }] });
      expect(task.warnings).toEqual(["The task does not see your uncommitted changes: draft.md."]);
      expect(readdirSync(task.worktree).sort()).toEqual([".git", ".gitignore"]);
      writeFiles(world.repository, { "CLAUDE.local.md": "second" });
      expect((await world.json("send", task.id, READ)).run.reply).toBe("second");
    },
  );

  it("are no change of the task's while it runs, or after a crash", async () => {
    const world = createWorld(obedient);
    writeFiles(world.repository, { "CLAUDE.local.md": "mine" });
    const { id } = await world.json("run", 'agent.log("waiting"); await agent.gate("never")', "--detach");
    await world.noted("waiting");
    const running = await world.show(id);
    expect(existsSync(join(running.worktree, "CLAUDE.local.md"))).toBe(true);
    await killHard(running.run.supervisorPid);
    const crashed = await world.show(id);
    expect({ running: running.changes, crashed: crashed.changes, left: git(crashed.worktree, "status", "-s") }).toEqual(
      {
        running: [],
        crashed: [],
        left: "",
      },
    );
  });

  it("become the task's once the agent edits one, and the user's stay as they were", async () => {
    const world = createWorld(obedient);
    writeFiles(world.repository, { "CLAUDE.local.md": "mine" });
    const task = await world.json("run", 'fs.appendFileSync("CLAUDE.local.md", ", edited")');
    expect(task.changes).toEqual([{ path: "CLAUDE.local.md", status: "added" }]);
    expect((await world.json("send", task.id, READ)).run.reply).toBe("mine, edited");
    expect(readFileSync(join(world.repository, "CLAUDE.local.md"), "utf8")).toBe("mine");
  });

  it("are named when the agent edits one that Git ignores", async () => {
    const world = createWorld(obedient, { files: { ".gitignore": "*.local.md\n" } });
    writeFiles(world.repository, { "CLAUDE.local.md": "mine" });
    const { stdout } = await world.belay("run", 'fs.appendFileSync("CLAUDE.local.md", ", edited")');
    expect(stdout).toContain("edited its copy of your untracked CLAUDE.local.md");
  });

  it("come without credentials, and what a skill installs stays ignored", async () => {
    const world = createWorld(obedient);
    const skill = ".agents/skills/mine";
    writeFiles(join(world.repository, skill), { "SKILL.md": "", ".env": "KEY=1", ".gitignore": "cache\n" });
    const task = await world.json("run", `fs.writeFileSync("${skill}/cache", ""); return fs.readdirSync("${skill}")`);
    expect(task).toMatchObject({ run: { reply: ".gitignore,SKILL.md,cache" }, changes: [] });
  });

  it("do not bring back a tracked file that the agent deleted", async () => {
    const world = createWorld(obedient, { files: { "CLAUDE.local.md": "tracked" } });
    const { id } = await world.json("run", 'fs.rmSync("CLAUDE.local.md")');
    expect((await world.json("send", id, READ)).run.reply).toBe("false");
  });

  it("follow the user's links, and never one that the agent left", async () => {
    const world = createWorld(obedient);
    const outside = join(world.root, "outside");
    writeFiles(world.user, { "skills/mine/SKILL.md": "linked" });
    mkdirSync(join(world.repository, ".agents"));
    mkdirSync(outside);
    symlinkSync(join(world.user, "skills"), join(world.repository, ".agents/skills"));
    symlinkSync("..", join(world.user, "skills/mine/round"));
    const swap = `const seen = fs.readFileSync(".agents/skills/mine/SKILL.md");
      fs.rmSync(".agents", { recursive: true }); fs.symlinkSync("${outside}", ".agents"); return seen`;
    const { id, run } = await world.json("run", swap);
    expect(run.reply).toBe("linked");
    expect((await world.json("send", id, `return fs.readdirSync("${outside}").length`)).run.reply).toBe("0");
  });
});
