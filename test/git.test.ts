import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { commitFiles, createRepository, git, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const writing = { turn: (agent) => agent.write("new.txt", "new\n") };
const refsOf = (repository) => git(repository, "for-each-ref", "--format=%(refname)").split("\n");

describe("starting a task", () => {
  it("names the cause outside a repository, and in one with no commit", async () => {
    const world = createWorld({}, { files: null });
    expect((await world.run()).json.error.code).toBe("no-commit");
    expect((await world.start(["run", "work", "--json"], { cwd: world.user }).done).json.error.code).toBe(
      "not-a-repository",
    );
  });

  it("works on a detached HEAD with no main and no remote, from a subfolder, and from --base", async () => {
    const world = createWorld(writing, { files: { "src/a.txt": "first" } });
    commitFiles(world.repository, { "src/a.txt": "second" });
    git(world.repository, "checkout", "--detach");
    for (const [flags, content] of [
      [[], "second"],
      [["--base", "HEAD~"], "first"],
    ]) {
      const { json } = await world.start(["run", "work", "--json", ...flags], { cwd: join(world.repository, "src") })
        .done;
      expect(json).toMatchObject({ repository: world.repository, changes: [{ path: "new.txt" }] });
      expect(readFileSync(join(json.worktree, "src/a.txt"), "utf8")).toBe(content);
      expect(git(json.worktree, "status", "--short", "--branch")).toBe(`## ${json.branch}\n?? new.txt`);
    }
  });

  it("from another worktree takes that one's commit, and the main checkout's settings", async () => {
    const world = createWorld({}, { files: { ".belay/config.yaml": "checks: { main: test -f other.txt }" } });
    const other = join(world.root, "other");
    git(world.repository, "worktree", "add", "-b", "other", other);
    commitFiles(other, { "other.txt": "", ".belay/config.yaml": "checks: { other: 'false' }" });
    const { json } = await world.start(["run", "work", "--json"], { cwd: other }).done;
    expect(json).toMatchObject({ repository: world.repository, checks: [{ name: "main", status: "passed" }] });
  });

  it("mentions uncommitted changes, and leaves the checkout, its index and its config as they were", async () => {
    const world = createWorld(writing);
    writeFiles(world.repository, { "README.md": "edited", "staged.txt": "" });
    git(world.repository, "add", "staged.txt");
    const state = () =>
      ["README.md", ".git/index", ".git/config", ".git/HEAD"].map((name) =>
        readFileSync(join(world.repository, name), "latin1"),
      );
    const before = state();
    const { stderr, json } = await world.run();
    expect(stderr).toContain("does not see your uncommitted changes: README.md, staged.txt");
    await world.belay("rm", json.id);
    expect(state()).toEqual(before);
  });

  it("leaves nothing behind when making the worktree fails half way", async () => {
    const world = createWorld({}, { files: { ".gitattributes": "z.txt filter=broken\n", "a.txt": "", "z.txt": "" } });
    for (const [key, value] of Object.entries({ smudge: "false", clean: "cat", required: "true" }))
      git(world.repository, "config", `filter.broken.${key}`, value);
    const { code, json } = await world.run();
    expect(code).toEqual(2);
    expect(json.error.code).toEqual("worktree-failed");
    expect(json.error.message).toEqual(expect.stringContaining("z.txt"));
    expect(await world.json("list")).toEqual([]);
    expect(refsOf(world.repository)).toEqual(["refs/heads/trunk"]);
    for (const folder of [join(world.home, "worktrees"), join(world.home, "tasks")]) {
      expect(readdirSync(folder)).toEqual([]);
    }
  });

  it("works for ten at once, on a home that has no store yet", async () => {
    const world = createWorld(writing);
    const results = await Promise.all(Array.from({ length: 10 }, () => world.run()));
    expect(results.map(({ code, stderr }) => code === 0 || stderr)).toEqual(Array(10).fill(true));
    expect(new Set(results.map(({ json }) => json.worktree)).size).toBe(10);
  });

  it("copies the ignored files that .worktreeinclude names, and no others", async () => {
    const world = createWorld({}, { files: { ".gitignore": ".env\nlocal/\n*.log\n" } });
    writeFiles(world.repository, {
      ".worktreeinclude": "\ufeff.env\r\n\r\nlocal/\r\nnotes.txt\r\n",
      ".env": "A=1",
      "local/a b/c": "",
      "x.log": "",
      "notes.txt": "",
    });
    const { json } = await world.run();
    expect(
      [".env", "local/a b/c", "x.log", "notes.txt"].filter((name) => existsSync(join(json.worktree, name))),
    ).toEqual([".env", "local/a b/c"]);
    expect(json.changes).toEqual([]);
  });
});

describe("changes", () => {
  it("are listed for any file name, and for binary, huge and linked files, and the diff applies", async () => {
    const names = ["-dash", ":(glob)*", 'a "quoted" name', "back\\slash", "line\nbreak", "tab\t", "日本語 🎉"];
    const world = createWorld(
      {
        turn: (agent) => {
          for (const name of agent.data) agent.write(name, name);
          agent.write("huge.txt", "0123456789abcde\n".repeat(1_000_000));
          agent.write("latin1.txt", Buffer.from("caf\xe9\n", "latin1"));
          agent.fs.symlinkSync("/nowhere", "link");
          agent.fs.renameSync("old.txt", "renamed.txt");
          agent.fs.rmSync("gone.txt");
          agent.fs.chmodSync("README.md", 0o755);
        },
      },
      { data: names, files: { "README.md": "hello\n", "old.txt": "stays the same\n".repeat(9), "gone.txt": "bye\n" } },
    );
    const { json } = await world.run();
    expect(Object.fromEntries(json.changes.map(({ path, status }) => [path, status]))).toEqual({
      ...Object.fromEntries([...names, "huge.txt", "latin1.txt", "link"].map((name) => [name, "added"])),
      "README.md": "modified",
      "renamed.txt": "renamed",
      "gone.txt": "deleted",
    });
    await world.start(["diff", json.id], { prefix: ["sh", "-c", '"$@" | git apply --index', "sh"] }).done;
    expect(git(world.repository, "write-tree")).toBe(json.tree);

    writeFiles(json.worktree, { "image.bin": Buffer.from([0, 1, 2, 255]) });
    expect((await world.belay("diff", json.id)).stdout).toContain("Binary files /dev/null and b/image.bin differ");
  });

  it("do not depend on the user's Git settings or variables, and run none of their hooks", async () => {
    const world = createWorld(writing);
    const trap = join(world.root, "hooks");
    for (const name of ["post-checkout", "reference-transaction", "post-index-change", "program"]) {
      writeFiles(trap, { [name]: `#!/bin/sh\ntouch ${world.root}/ran\n` });
      chmodSync(join(trap, name), 0o755);
    }
    writeFiles(world.user, {
      ".gitconfig": `[core]\nhooksPath=${trap}\nfsmonitor=${trap}/program\nignoreStat=true\n[status]\nshowUntrackedFiles=no\n[color]\nui=always\n[diff]\nnoprefix=true\nexternal=${trap}/program\n[commit]\ngpgSign=true\n`,
    });
    Object.assign(world.environment, { GIT_DIR: "/nowhere", GIT_INDEX_FILE: "/nowhere/index" });
    const { json } = await world.run();
    expect((await world.belay("diff", json.id)).stdout).toMatch(/^diff --git a\/new.txt b\/new.txt\n.*\n\+new\n$/s);
    expect((await world.belay("rm", json.id)).code).toEqual(0);
    expect(existsSync(join(world.root, "ran"))).toEqual(false);
  });

  it("include what the agent committed, and survive its rewriting the .git file", async () => {
    const world = createWorld(writing);
    const { id, worktree } = (await world.run()).json;
    commitFiles(worktree, { "committed.txt": "" });
    writeFiles(worktree, { ".git": "gitdir: /nowhere\n" });
    expect((await world.show(id)).changes.map(({ path }) => path)).toEqual(["committed.txt", "new.txt"]);
  });

  it("are read without any lock that the agent's Git could meet", async () => {
    const world = createWorld({
      turn: async (agent) => {
        const loop = `n=0; while [ ! -f ${process.argv[2]}/enough ]; do n=$((n+1)); echo $n > file; git add file || exit 1; done`;
        const code = await new Promise(
          (resolve) => agent.spawn("sh", ["-c", loop]).on("exit", resolve) && agent.log("adding"),
        );
        await agent.say(`exit ${code}`);
      },
    });
    const { id } = await world.detach();
    await world.noted("adding");
    await Promise.all([1, 2, 3, 4, 5, 6].map(() => world.show(id)));
    world.openGate("enough");
    const { run, worktree } = await world.json("wait", id);
    expect(run.reply).toBe("exit 0");

    writeFiles(git(worktree, "rev-parse", "--git-dir"), { "index.lock": "" });
    writeFiles(worktree, { "later.txt": "" });
    expect((await world.show(id)).changes).toHaveLength(2);
  });
});

describe("submodules", () => {
  const worldWithSubmodule = () => {
    const world = createWorld();
    const inner = createRepository(join(world.root, "inner"), { "deep.txt": "deep\n" });
    const library = createRepository(join(world.root, "library"), { "lib.txt": "library\n" });
    git(library, "submodule", "add", inner, "inner");
    commitFiles(library, {});
    git(world.repository, "submodule", "add", library, "vendor/lib");
    git(world.repository, "submodule", "update", "--init", "--recursive");
    commitFiles(world.repository, {});
    // Their origins are out of reach, as they would be with no network.
    for (const origin of [inner, library]) rmSync(origin, { recursive: true });
    return world;
  };

  it("are present, and no obstacle to removing the worktree", async () => {
    const world = worldWithSubmodule();
    const { code, json } = await world.run("--check", "test -f vendor/lib/lib.txt -a -f vendor/lib/inner/deep.txt");
    expect(code).toEqual(0);
    expect(json.changes).toEqual([]);
    expect(git(json.worktree, "status", "--short")).toEqual("");
    expect((await world.belay("rm", json.id)).code).toEqual(0);
    expect(existsSync(json.worktree)).toEqual(false);
    for (const path of [".", "vendor/lib", "vendor/lib/inner"])
      expect(git(join(world.repository, path), "worktree", "list")).not.toContain("\n");
    expect(git(world.repository, "status", "--short")).toBe("");
  });

  it("make checks stale when edited, and those edits are saved on removal", async () => {
    const world = worldWithSubmodule();
    const { id, worktree } = (await world.run("--check", "true")).json;
    writeFiles(worktree, { "vendor/lib/lib.txt": "edited\n" });
    expect(await world.show(id)).toMatchObject({
      changes: [{ path: "vendor/lib", status: "modified" }],
      checks: [{ stale: true }],
    });
    const { savedRef } = await world.json("rm", id);
    expect(git(join(world.repository, "vendor/lib"), "show", `${savedRef}:lib.txt`)).toBe("edited");
  });

  it("that setup checks out have their edits seen and saved too", async () => {
    const world = createWorld();
    git(world.repository, "submodule", "add", createRepository(join(world.root, "library"), { f: "old\n" }), "lib");
    commitFiles(world.repository, {
      ".belay/config.yaml": "setup: git -c protocol.file.allow=always submodule update --init",
    });
    git(world.repository, "submodule", "deinit", "--force", "--all");
    const { id, worktree, changes } = (await world.run("--check", "test -f lib/f")).json;
    writeFiles(worktree, { "lib/f": "edited\n" });
    expect({ changes, checks: (await world.show(id)).checks }).toMatchObject({
      changes: [],
      checks: [{ status: "passed", stale: true }],
    });
    expect(git(world.repository, "show", `${(await world.json("rm", id)).savedRef}:lib/f`)).toBe("edited");
  });

  it("are mentioned when the user's own checkout lacks them", async () => {
    const world = worldWithSubmodule();
    git(world.repository, "submodule", "deinit", "--force", "--all");
    expect((await world.run()).stderr).toContain("The submodule vendor/lib is empty");
  });
});

describe("rm", () => {
  it("saves the files under a ref, then removes the worktree, branch and records", async () => {
    const world = createWorld(writing);
    const { id, worktree, tree } = (await world.run()).json;
    const { savedRef } = await world.json("rm", id);
    expect(git(world.repository, "rev-parse", `${savedRef}^{tree}`)).toBe(tree);
    expect(existsSync(worktree)).toEqual(false);
    expect(refsOf(world.repository)).toEqual([savedRef, "refs/heads/trunk"]);
    expect((await world.json("show", id)).error.code).toBe("unknown-task");
  });

  it("keeps a branch that has commits, and the record of another worktree that is away", async () => {
    const world = createWorld();
    const { id, worktree, branch } = (await world.run()).json;
    commitFiles(worktree, { "mine.txt": "" });
    git(world.repository, "worktree", "add", "--detach", join(world.root, "on a stick"));
    renameSync(join(world.root, "on a stick"), join(world.root, "unplugged"));
    await world.belay("rm", id);
    expect(refsOf(world.repository)).toContain(`refs/heads/${branch}`);
    expect(git(world.repository, "worktree", "list")).toContain("on a stick");
  });

  it("refuses during a run", async () => {
    const world = createWorld({ turn: (agent) => agent.cancelled });
    const { id, worktree } = await world.detach();
    expect((await world.json("rm", id)).error.code).toEqual("task-busy");
    expect(existsSync(worktree)).toEqual(true);
  });

  it("saves the last tree that it saw if the worktree was deleted, even after a garbage collection", async () => {
    const world = createWorld(writing);
    const { id, worktree } = (await world.run("--check", "true")).json;
    rmSync(worktree, { recursive: true });
    git(world.repository, "gc", "--quiet", "--prune=now");
    expect(await world.show(id)).toMatchObject({
      tree: null,
      checks: [{ stale: true }],
      warnings: [expect.stringContaining("is gone")],
    });
    expect((await world.json("send", id, "more")).error.code).toBe("worktree-missing");
    expect(git(world.repository, "show", `${(await world.json("rm", id)).savedRef}:new.txt`)).toBe("new");
  });
});
