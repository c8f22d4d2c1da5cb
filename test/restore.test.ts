import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { commitFiles, git, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";

describe("rewind", () => {
  it("restores a run's tree, can be undone, and tells the agent once", async () => {
    const world = createShellWorld({ files: { ".gitignore": ".env\n", "old.txt": "old\n" } });
    const first = await world.sh("echo 1 > a.txt", "--check", "true");
    const { id, worktree } = first;
    await world.belay("send", id, "echo 2 > a.txt; mkdir d; echo b > d/b.txt; rm old.txt; echo key > .env");
    writeFiles(worktree, { "mine.txt": "by hand" });
    const { tree } = await world.show(id);
    expect(await world.json("rewind", id, first.run.id.slice(0, 6))).toMatchObject({
      tree: first.tree,
      checks: [{ stale: true }],
    });
    expect([".env", "d", "mine.txt"].map((name) => existsSync(join(worktree, name)))).toEqual([true, false, false]);
    world.git("gc", "--quiet", "--prune=now");
    expect((await world.json("rewind", id, "undo")).tree).toBe(tree);
    await world.belay("send", id, "true");
    expect(world.lastPrompt()).toContain("rewound");
    await world.belay("send", id, "true");
    expect(world.lastPrompt()).not.toContain("rewound");
    expect(await world.refusal("rewind", id, "nothing")).toEqual([2, "unknown-run"]);
  });

  it("saves the ignored files that are in its way, whether as a file or as a folder", async () => {
    const world = createShellWorld();
    const { id, worktree, run } = await world.sh("echo 1 > same; echo 1 > file; mkdir folder; echo 1 > folder/a");
    await world.belay("send", id, "rm -r same file folder; printf 'same\\nfile\\nfolder\\n' > .gitignore");
    const mine = { same: "a", "file/[b]": "b", folder: "c" };
    writeFiles(worktree, mine);
    const { tree } = await world.show(id);
    expect((await world.json("rewind", id, run.id)).changes).toHaveLength(3);
    expect((await world.json("rewind", id, "undo")).tree).toBe(tree);
    expect(Object.keys(mine).map((path) => read(worktree, path))).toEqual(Object.values(mine));
  });
});

describe("a base that has moved", () => {
  const files = { "a.txt": "one\n", "b.txt": "one\n" };

  it("shows which tasks conflict with it and with each other, and touches no worktree", async () => {
    const world = createShellWorld({ files });
    const [a, b, c] = [
      await world.sh("echo A > a.txt"),
      await world.sh("echo B > a.txt"),
      await world.sh("echo C > b.txt"),
    ];
    await world.sh("echo new > c.txt");
    commitFiles(world.repository, { "b.txt": "moved\n" });
    expect(await world.json("conflicts")).toEqual([
      { taskId: a.id, with: b.id, paths: ["a.txt"] },
      { taskId: c.id, with: null, paths: ["b.txt"] },
    ]);
    expect((await world.show(c.id)).tree).toEqual(c.tree);
    expect(world.git("status", "--short")).toEqual("");
  });

  it("is taken in by `update`, which runs setup and the checks again", async () => {
    const world = createShellWorld({ files: { ...files, ".belay/config.yaml": "setup: cp b.txt made.txt" } });
    const before = await world.sh("echo A > a.txt", "--check", "cmp b.txt made.txt");
    commitFiles(world.repository, { "b.txt": "moved\n" });
    const after = await world.json("update", before.id);
    expect(after).toMatchObject({
      baseCommit: world.git("rev-parse", "trunk"),
      changes: [{ path: "a.txt" }],
      checks: [{ status: "passed", stale: false }],
    });
    expect(world.prompts().length).toEqual(1);
    expect(git(after.worktree, "status", "--short")).toEqual("M a.txt\n?? made.txt");
    expect(await world.json("rewind", before.id, "undo")).toMatchObject({
      tree: before.tree,
      baseCommit: before.baseCommit,
    });
  });

  it("is neither undone by a push after a rewind, nor taken for the task's work after a push", async () => {
    const world = createShellWorld({ files: { ...files, ".gitignore": "*.lock\n" } });
    const bare = join(world.root, "remote.git");
    git(world.root, "clone", "--quiet", "--bare", world.repository, bare);
    world.git("remote", "add", "origin", bare);
    const { id, branch } = await world.sh("echo A > a.txt");
    await world.belay("pr", id);
    writeFiles(world.repository, { "theirs.lock": "" });
    world.git("add", "--force", "theirs.lock");
    commitFiles(world.repository, {});
    expect((await world.json("update", id)).changes).toEqual([{ path: "a.txt", status: "modified" }]);
    const { commit } = (await world.json("pr", id)).delivery;
    await world.belay("rewind", id, "undo");
    expect((await world.belay("pr", id)).code).toEqual(1);
    expect(git(bare, "rev-parse", branch)).toEqual(commit);
  });

  it("has its conflicts handed to the agent, ahead of a setup that they would break", async () => {
    const world = createShellWorld({ files: { ...files, ".belay/config.yaml": `setup: "! grep '<<<' a.txt"` } });
    const { id } = await world.sh("echo mine > a.txt");
    commitFiles(world.repository, { "a.txt": "theirs\n" });
    expect(await world.refusal("merge", id)).toEqual([2, "merge-conflict"]);
    world.onBelay("sed -i '/^[<=>]/d' a.txt");
    expect((await world.belay("update", id)).code).toBe(0);
    expect(world.lastPrompt()).toMatch(/these files:\n\na.txt/);
    await world.belay("merge", id);
    expect(read(world.repository, "a.txt")).toBe("mine\ntheirs\n");
  });
});
