// Whatever replaces or removes files keeps them first, and looking keeps nothing.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { commitFiles, createRepository, filesUnder, git, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";

function withSubmodule() {
  const world = createShellWorld();
  const library = createRepository(join(world.root, "library"), { f: "old\n" });
  world.git("submodule", "add", library, "lib");
  commitFiles(world.repository, {});
  return { ...world, inner: join(world.repository, "lib") };
}

describe("rewind", () => {
  it("lists each state that it replaces, with its commits and index", async () => {
    const world = createShellWorld();
    const { id, worktree, run: first } = await world.sh("touch a; git add a; git commit -qm One");
    const { run: second } = await world.json("send", id, "touch b; git add b; git commit -qm Two");
    writeFiles(worktree, { mine: "staged" });
    git(worktree, "add", "mine");
    writeFiles(worktree, { mine: "by hand" });
    await world.belay("rewind", id, first.id);
    expect(git(worktree, "log", "-1", "--format=%s") + git(worktree, "status", "--short")).toBe("One");
    const { runs } = await world.json("rewind", id, second.id);
    await world.belay("rewind", id, runs.find(({ purpose }) => purpose === "save").id);
    expect(read(worktree, "mine")).toEqual("by hand");
    expect(git(worktree, "show", ":mine")).toEqual("staged");
  });

  it("refuses to write over a repository in the worktree", async () => {
    const world = createShellWorld();
    const { id, worktree, run } = await world.sh("touch app");
    rmSync(join(worktree, "app"));
    createRepository(join(worktree, "app"));
    expect(await world.refusal("rewind", id, run.id)).toEqual([2, "files-in-the-way"]);
  });
});

describe("a submodule's edits and commits", () => {
  it("are kept by a fork, and by a rewind after a gc there", async () => {
    const world = withSubmodule();
    const { id, worktree, run, tree } = await world.sh(
      "cd lib; touch g; git add g; git commit -qm Inner; echo new > f",
    );
    const fork = await world.json("fork", id, "--new-session");
    expect(fork.tree).toEqual(tree);
    expect(git(join(fork.worktree, "lib"), "status", "--short")).toEqual("M f");
    await world.belay("send", id, "cd lib; git reset -q --hard HEAD^; echo bad > f");
    for (const folder of [join(worktree, "lib"), world.inner]) git(folder, "gc", "--quiet", "--prune=now");
    expect((await world.json("rewind", id, run.id)).tree).toBe(tree);
    expect(read(worktree, "lib/f")).toEqual("new\n");
    expect(git(join(worktree, "lib"), "log", "-1", "--format=%s")).toEqual("Inner");
  });

  it("are never delivered as plain files, if the task has checked it out itself", async () => {
    const world = withSubmodule();
    world.git("submodule", "deinit", "--force", "--all");
    const { id, changes } = await world.sh("git -c protocol.file.allow=always submodule update --init; touch t");
    expect(changes).toEqual([{ path: "t", status: "added" }]);
    await world.belay("send", id, "echo edited > lib/f");
    expect(await world.refusal("merge", id, "--force")).toEqual([2, "submodule-uncommitted"]);
  });

  it("reach the user's submodule with a merge", async () => {
    const world = withSubmodule();
    const { id } = await world.sh(
      "cd lib; echo new > f; git commit -qam Inner",
      "--check",
      "grep new lib/f",
      "--branch",
      "feature/x",
    );
    expect((await world.belay("merge", id)).code).toBe(0);
    world.git("submodule", "update", "--no-fetch");
    expect(read(world.inner, "f")).toBe("new\n");
    await world.belay("send", id, "cd lib; echo newer > f; git commit -qam Second");
    await world.belay("merge", id);
    expect(git(world.inner, "log", "-1", "--format=%s", "feature/x")).toBe("Second");
  });

  it("leave a branch of the user's there alone, though it has the task's name", async () => {
    const world = withSubmodule();
    git(world.inner, "branch", "feature/login");
    const before = git(world.inner, "rev-parse", "feature/login");
    const { id } = await world.sh("cd lib; echo new > f; git commit -qam Inner", "--branch", "feature/login");
    expect((await world.belay("merge", id)).code).toBe(0);
    expect(git(world.inner, "rev-parse", "feature/login")).toBe(before);
    expect(git(world.inner, "log", "-1", "--format=%s", `belay/${id}-kept`)).toBe("Inner");
  });

  it.for(["true", "git commit -qam All"])(
    "are not taken back by a merge of the target that left them behind: %s",
    async (then) => {
      const world = withSubmodule();
      const { id } = await world.sh("touch a");
      commitFiles(world.inner, { f: "theirs\n" });
      commitFiles(world.repository, {});
      await world.belay("send", id, `git merge trunk; ${then}`);
      expect((await world.json("merge", id)).error.message).toContain("lib would lose commits");
      commitFiles(world.repository, { newer: "" });
      await world.belay("update", id);
      expect((await world.json("merge", id)).error.message).toContain("lib would lose commits");
      expect((await world.json("revert", id, "lib")).changes).toMatchObject([{ path: "a" }]);
      expect((await world.belay("merge", id)).code).toBe(0);
      expect(world.git("rev-parse", "trunk:lib")).toBe(git(world.inner, "rev-parse", "HEAD"));
    },
  );

  it("follow the target's, and conflict where both have moved", async () => {
    const world = withSubmodule();
    const [plain, moved] = [await world.sh("touch a"), await world.sh("cd lib; echo mine > f; git commit -qam Mine")];
    commitFiles(world.inner, { f: "theirs\n" });
    world.git("submodule", "add", createRepository(join(world.root, "second"), { s: "" }), "second");
    commitFiles(world.repository, {});
    expect((await world.json("update", plain.id)).changes).toMatchObject([{ path: "a" }]);
    expect(read(plain.worktree, "lib/f")).toEqual("theirs\n");
    expect(git(plain.worktree, "status", "--short")).toEqual("?? a");
    expect(existsSync(join(plain.worktree, "second/s"))).toBe(true);
    world.onBelay("true");
    await world.belay("update", moved.id);
    expect(await world.refusal("merge", moved.id)).toEqual([2, "merge-conflict"]);
  });
});

describe("rm", () => {
  it("keeps branches, the stash, earlier states, ignored files and repositories inside", async () => {
    const world = createShellWorld({ files: { ".gitignore": "lib/\nnode_modules\n*.log\n" } });
    const { id, worktree } = await world.sh("echo first > draft");
    const work = `rm draft; git switch -qc idea; echo idea > i; git add i; git commit -qm Idea; git switch -q -
      echo stashed > s; git stash -qu; mkdir lib node_modules closed; echo source > lib/util.js; touch node_modules/x
      echo forced > a.log; git add -f a.log; echo closed > closed/c`;
    await world.belay("send", id, work);
    git(createRepository(join(worktree, "app")), "branch", "other");
    chmodSync(join(worktree, "closed"), 0);
    const { savedRef, keptFolder } = await world.json("rm", id);
    const kept = `refs/belay/kept/${id}`;
    const names = [`${savedRef}:a.log`, `${savedRef}:closed/c`, `${kept}/heads/idea:i`, `${kept}/stash/0^3:s`];
    expect(names.map((name) => world.git("show", name))).toEqual(["forced", "closed", "idea", "stashed"]);
    expect(world.git("log", "-p", `${kept}/earlier`)).toContain("+first");
    expect(readdirSync(keptFolder)).toEqual(["app", "lib"]);
    expect(read(keptFolder, "lib/util.js")).toEqual("source\n");
    expect(git(join(keptFolder, "app"), "branch", "--list", "other")).toBe("other");
    world.git("fsck", "--strict");
  });

  it("keeps everything in a folder if the repository is gone", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("echo mine > a");
    rmSync(world.repository, { recursive: true });
    const { savedRef, keptFolder } = (await world.start(["rm", id, "--json"], { cwd: world.user }).done).json;
    expect(savedRef).toEqual(null);
    expect(read(keptFolder, "a")).toEqual("mine\n");
  });

  it("keeps the commits too if the repository cannot take them", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("git switch -qc idea; touch i; git add i; git commit -qm Idea; git switch -q -");
    writeFiles(world.repository, { [`.git/refs/belay/saved/${id}.lock`]: "" });
    const { keptFolder, unsaved } = await world.json("rm", id);
    expect(git(keptFolder, "log", "-1", "--format=%s", "idea")).toEqual("Idea");
    expect(unsaved).toEqual(expect.stringContaining(".lock"));
  });

  it("keeps what a rebase has put aside, and a repository among the dependencies", async () => {
    const world = createShellWorld({ files: { a: "", b: "", ".gitignore": "vendor\n" } });
    const { id, worktree } = await world.sh("echo mine > a; git commit -qam Mine; echo aside > b");
    createRepository(join(worktree, "vendor/mine"));
    commitFiles(world.repository, { a: "theirs\n" });
    await world.belay("send", id, "git rebase --autostash trunk; git checkout --theirs a; git add a");
    const fork = await world.json("fork", id, "--new-session");
    expect(await world.refusal("merge", fork.id)).toEqual([2, "git-in-progress"]);
    const { keptFolder } = await world.json("rm", id);
    expect(world.git("show", `refs/belay/kept/${id}/autostash:b`)).toEqual("aside");
    expect(existsSync(join(keptFolder, "vendor/mine/.git"))).toEqual(true);
  });
});

it("keeps a follow-up that was held back until it is sent or dropped", async () => {
  const world = createShellWorld();
  const { id, worktree } = await world.sh("touch started; sleep 60", "--detach");
  await until(() => existsSync(join(worktree, "started")));
  for (const prompt of ["touch one", "touch two"]) await world.belay("send", id, prompt, "--detach");
  await world.belay("stop", id);
  expect((await world.json("send", id, "touch three")).unsent).toEqual(["touch one", "touch two"]);
  const sent = await world.json("send", id, "--unsent");
  expect(sent.unsent).toEqual([]);
  expect(world.prompts().slice(1)).toEqual(["touch three", "touch one", "touch two"]);

  await world.belay("send", id, "touch again; sleep 60", "--detach");
  await until(() => existsSync(join(worktree, "again")));
  await world.belay("send", id, "touch never", "--detach");
  await world.belay("stop", id);
  expect((await world.json("set", id, "--drop-unsent")).unsent).toEqual([]);
});

describe("looking", () => {
  it("stores nothing, in the repository or in Belay's home", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh("touch a; git add a; git commit -qm One; touch b", "--check", "true");
    expect(world.git("count-objects")).toMatch(/^3 objects/);
    const stored = () => [join(world.repository, ".git"), join(world.home, "tasks", id, "store")].flatMap(filesUnder);
    const before = stored();
    for (const command of ["list", `show ${id}`, `diff ${id}`, "conflicts", "gc --dry-run"]) {
      writeFiles(worktree, { b: command });
      expect((await world.belay(...command.split(" "))).code).toBe(0);
    }
    expect(stored()).toEqual(before);
  });

  it("is not held up by a FIFO or a huge file", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh("mkdir d; touch d/a huge");
    execFileSync("mkfifo", ["d/.gitignore", "d/.gitattributes"], { cwd: worktree });
    expect((await world.show(id)).changes.map(({ path }) => path)).toEqual(["d/a", "huge"]);
    truncateSync(join(worktree, "huge"), 2 ** 40);
    expect((await world.show(id)).warnings).toEqual([expect.stringContaining("huge is larger than")]);
    expect((await world.belay("rm", id)).code).toBe(0);
  });
});

it("reads no more of a settings file or a receipt than its limit", async () => {
  const world = createShellWorld({ files: { ".belay/keep": "" } });
  symlinkSync("/dev/zero", join(world.repository, ".belay/config.yaml"));
  expect((await world.belay("run", "true")).stderr).toContain("larger than 1 MiB");
  expect(await world.refusal("verify", "/dev/zero")).toEqual([2, "file-too-large"]);
});

describe("a repository", () => {
  it("that has moved is found again, and fails no command about another meanwhile", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("touch a; git add a; git commit -qm One");
    const moved = join(world.root, "moved");
    renameSync(world.repository, moved);
    const from = (cwd, ...args) => world.start([...args, "--json"], { cwd }).done;
    expect((await from(world.user, "conflicts")).json).toEqual([]);
    expect((await from(world.user, "diff", id)).json.error.code).toBe("repository-missing");
    expect((await from(world.user, "doctor")).json.findings).toContainEqual(expect.objectContaining({ name: "tasks" }));
    expect((await from(moved, "merge", id)).json).toMatchObject({ repository: moved, phase: "done" });
  });

  it("that is bare works from its top, and outlasts the worktree that a task was started from", async () => {
    const world = createShellWorld();
    const top = join(world.root, "project");
    git(world.root, "clone", "--quiet", "--bare", world.repository, join(top, ".bare"));
    writeFiles(top, { ".git": "gitdir: ./.bare\n" });
    git(top, "worktree", "add", "trunk", "trunk");
    git(top, "worktree", "add", "-b", "side", "side");
    const from = async (cwd, ...args) => (await world.start([...args, "--json"], { cwd }).done).json;
    const tasks = [await from(top, "run", "touch a"), await from(join(top, "side"), "run", "touch b")];
    git(top, "worktree", "remove", "side");
    for (const { id } of tasks) expect((await from(top, "merge", id)).phase).toBe("done");
    expect(existsSync(join(top, "trunk/a"))).toEqual(true);
    expect(git(top, "ls-tree", "--name-only", "side")).toEqual("README.md\nb");
  });

  it("that is sparse gives a task the same files, and loses none of the others", async () => {
    const world = createShellWorld({ files: { "app/a": "", "docs/b": "", "docs/c": "" } });
    world.git("sparse-checkout", "set", "app");
    const { id, worktree, changes } = await world.sh("echo new > app/a", "--check", "! test -e docs/c");
    commitFiles(world.repository, {});
    world.git("sparse-checkout", "add", "docs");
    commitFiles(world.repository, { "docs/b": "theirs" });
    world.git("sparse-checkout", "set", "app");
    const updated = await world.json("update", id);
    expect([changes, updated.changes, updated.checks]).toMatchObject([
      [{ path: "app/a" }],
      [{ path: "app/a" }],
      [{ status: "passed" }],
    ]);
    expect(existsSync(join(worktree, "docs"))).toEqual(false);
    expect(git(worktree, "status", "--short")).toEqual("M app/a");
  });

  it("gives a task the identity that its own folder calls for", async () => {
    const world = createShellWorld();
    writeFiles(world.user, {
      ".gitconfig": `[user]\nname = Me\nemail = me@example.com\n[includeIf "gitdir:${world.repository}/"]\npath = work\n`,
      work: "[user]\nemail = me@work.example\n",
    });
    expect((await world.sh("git config user.email")).run.reply).toBe("me@work.example\n");
  });

  it("says so when a task starts in a subfolder, or behind its upstream", async () => {
    const world = createShellWorld({ files: { "packages/a/index.js": "" } });
    commitFiles(world.repository, { newer: "" });
    world.git("remote", "add", "origin", "/nowhere");
    world.git("update-ref", "refs/remotes/origin/trunk", "HEAD");
    world.git("branch", "--set-upstream-to", "origin/trunk");
    world.git("reset", "--hard", "HEAD^");
    const { stderr } = await world.start(["run", "true"], { cwd: join(world.repository, "packages/a") }).done;
    expect(stderr).toMatch(/1 commit behind origin\/trunk.*asked from packages\/a/s);
    expect(world.lastPrompt()).toContain("from the folder packages/a");
  });
});
