import { describe, expect, it } from "vitest";
import { commitFiles, git, writeFiles } from "./support/scratch.ts";
import { createShellWorld } from "./support/shell-world.ts";
import { createWorld } from "./support/world.ts";

const SAYS = "printf 'Title: Greet people\\nCommit: feat: greet people\\nSummary: They were not greeted.'";

describe("a task's branch", () => {
  it("follows the settings, and never takes one that exists", async () => {
    const world = createShellWorld({ settings: { branch: "feature/{slug}" } });
    world.git("branch", "feature/taken");
    const before = world.git("rev-parse", "feature/taken");
    commitFiles(world.repository, { newer: "" });
    expect((await world.sh("true", "--title", "Greet People")).branch).toBe("feature/greet-people");
    const second = await world.sh("true", "--title", "taken");
    expect(second.branch).toBe(`feature/taken-${second.id}`);
    for (const name of ["feature/taken", "feature", "TRUNK", "a..b"])
      expect(await world.refusal("run", "true", "--branch", name), name).toEqual([2, "branch-unavailable"]);

    const late = await world.sh("true", "--branch", "late", "--backlog");
    world.git("branch", "late", before);
    expect((await world.json("start", late.id)).branch).toBe(`late-${late.id}`);
    await world.belay("rm", late.id);
    expect([world.git("rev-parse", "late"), world.git("rev-parse", "feature/taken")]).toEqual([before, before]);

    writeFiles(world.repository, { ".belay/config.yaml": 'branch: "team/{id}"' });
    const own = await world.sh("true");
    expect(own.branch).toBe(`team/${own.id}`);
  });

  it("can be renamed, with its commits and in every state that a rewind restores", async () => {
    const world = createShellWorld();
    const { id, worktree, branch, run } = await world.sh("echo a > a.txt; git add a.txt; git commit -qm One");
    await world.belay("send", id, "echo b > b.txt");
    expect(await world.json("set", id, "--branch", "fix/it")).toMatchObject({ branch: "fix/it", changes: [{}, {}] });
    await world.belay("rewind", id, run.id);
    expect({
      head: git(worktree, "branch", "--show-current"),
      subject: git(worktree, "log", "-1", "--format=%s"),
      branches: world.git("branch", "--format=%(refname:short)").split("\n"),
      old: git(worktree, "branch", "--list", branch),
    }).toEqual({ head: "fix/it", subject: "One", branches: ["fix/it", "trunk"], old: "" });
  });
});

describe("set", () => {
  it("changes the title and the checks, and the earlier result no longer counts", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo a > a.txt", "--check", "false");
    expect(await world.json("set", id, "--title", "Add a", "--check", "test -e a.txt")).toMatchObject({
      title: "Add a",
      checks: [],
      keepsEarlierSettings: false,
    });
    expect(await world.refusal("merge", id)).toEqual([2, "evidence-refuses"]);
    expect((await world.json("check", id)).checks).toMatchObject([{ name: "test -e a.txt", status: "passed" }]);
    expect((await world.json("set", id, "--drop-checks")).checks).toEqual([]);
    expect([await world.refusal("set", id), await world.refusal("set", id, "--approvals", "auto")]).toEqual([
      [2, "usage"],
      [2, "sandbox-unavailable"],
    ]);
  });

  it("drops a check for good while a turn is in progress", async () => {
    const world = createWorld({ turn: (agent) => agent.gate("go").then(() => agent.write("a.txt", "")) });
    const { id } = await world.detach("--check", "false");
    await world.belay("set", id, "--drop-checks");
    world.openGate("go");
    expect(await world.json("wait", id)).toMatchObject({ checks: [], keepsEarlierSettings: false });
  });

  it("takes a preset away from a follow-up that is queued already", async () => {
    const world = createWorld({
      turn: async (agent, prompt) =>
        void (prompt === "more"
          ? await agent.ask({ kind: "execute", rawInput: { command: "ls" } })
          : await agent.gate("go")),
    });
    const { id } = await world.detach("--approvals", "all");
    await world.belay("send", id, "more", "--detach");
    await world.belay("set", id, "--approvals", "ask");
    world.openGate("go");
    expect(await world.pendingRequest()).toMatchObject({ action: { command: "ls" } });
  });
});

describe("a commit's words", () => {
  const subject = (world) => world.git("log", "-1", "--format=%s");

  it("are the agent's claims, once, unless the person gives others", async () => {
    const world = createShellWorld();
    const { id, claims } = await world.sh(`echo a > a.txt; ${SAYS}`);
    expect(world.lastPrompt()).toContain("Commit: <");
    expect(claims).toEqual({ title: "Greet people", message: "feat: greet people", summary: "They were not greeted." });
    await world.belay("merge", id);
    expect(subject(world)).toBe("feat: greet people");
    await world.belay("send", id, "echo b > b.txt");
    await world.belay("merge", id);
    expect(subject(world)).toMatch(/add b\.txt$/i);
    await world.belay("send", id, `echo c > c.txt; ${SAYS}`);
    await world.belay("merge", id, "-m", "Mine");
    expect(subject(world)).toBe("Mine");
  });

  it("follow the files through a rewind, and outlast the revert of one file", async () => {
    const world = createShellWorld();
    const { id, run } = await world.sh(`touch a extra; ${SAYS}`);
    await world.belay("send", id, "mv a b; printf 'Title: B\\nCommit: Use b'");
    expect((await world.json("revert", id, "extra")).claims.message).toBe("Use b");
    expect((await world.json("rewind", id, run.id)).claims.message).toBe("feat: greet people");
    await world.belay("send", id, "true");
    expect(world.lastPrompt()).not.toContain("took back");
  });

  it("are a person's title or what changed, and never the prompt", async () => {
    const world = createShellWorld({ files: { "old.txt": "old" } });
    for (const [prompt, flags, wanted] of [
      ["touch a; echo new > old.txt; touch b", [], "Update a and 2 other files"],
      ["rm a b", [], "Remove a and b"],
      ["touch c", ["--title", "Make room"], "Make room"],
    ]) {
      await world.belay("merge", (await world.sh(prompt, ...flags)).id);
      expect(subject(world)).toBe(wanted);
    }
  });
});
