// What a task's commits, its target's and a delivery's come to, whoever ran Git and how.
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { commitFiles, git, writeFiles } from "./support/scratch.ts";
import { createShellWorld, PASS, read } from "./support/shell-world.ts";

const TOKEN = `ghp_${"a1B2".repeat(9)}`;
const commit = (name: string, content = name) =>
  `echo ${content} > ${name}; git add -A; git -c user.name=Agent -c user.email=agent@example.com commit -qm 'Write ${name}'`;
const pathsOf = (task) => task.changes.map(({ path }) => path);
const subjects = (folder: string, range: string) => git(folder, "log", "--format=%s", range).split("\n");
const binary = (byte: number) => Buffer.from([0, byte]);

function withRemote(world) {
  const bare = join(world.root, "remote.git");
  git(world.root, "clone", "--quiet", "--bare", world.repository, bare);
  world.git("remote", "add", "origin", bare);
  world.git("fetch", "--quiet");
  return bare;
}

describe("a commit of the target's", () => {
  it.for([
    ["a rebase", "rebase trunk"],
    ["a merge", "merge trunk"],
    ["a merge that is not committed", "merge --no-commit trunk"],
    ["a cherry-pick", "cherry-pick trunk"],
  ])("is not the task's after %s by hand, nor after a force-push", async ([, command]) => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh(commit("mine"));
    commitFiles(world.repository, { theirs: "one\n" });
    git(worktree, ...command.split(" "));
    expect(read(worktree, "theirs")).toEqual("one\n");
    expect(pathsOf(await world.show(id))).toEqual(["mine"]);

    world.git("reset", "--hard", "HEAD^");
    commitFiles(world.repository, { other: "" });
    expect(pathsOf(await world.show(id))).toEqual(["mine"]);
    expect((await world.belay("merge", id)).code).toBe(0);
    expect(world.git("log", "--format=", "--name-only").split(/\n+/).sort()).toEqual(["README.md", "mine", "other"]);
  });

  it("is told from another with the same author, date and subject", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh(commit("mine"));
    for (const name of ["one", "two", "three"]) {
      writeFiles(world.repository, { [name]: name });
      world.git("add", name);
      world.git("commit", "--message", "Generated", "--date", "2020-01-01T00:00:00Z");
    }
    git(worktree, "cherry-pick", "trunk^");
    expect(pathsOf(await world.show(id))).toEqual(["mine"]);
  });

  it("is not deleted by a merge after commits by hand, although it is ignored", async () => {
    const world = createShellWorld({ files: { ".gitignore": ".env*\n" } });
    const { id, worktree } = await world.sh("true");
    commitFiles(worktree, { mine: "" });
    writeFiles(world.repository, { ".env.example": "A=\n" });
    world.git("add", "--force", ".env.example");
    commitFiles(world.repository, {});
    expect(pathsOf(await world.json("update", id))).toEqual(["mine"]);
    expect(git(worktree, "status", "--short")).toBe("");
    await world.belay("merge", id);
    expect(world.git("ls-files")).toBe(".env.example\n.gitignore\nmine");
  });

  it("is not published again once it has been purged", async () => {
    const world = createShellWorld();
    commitFiles(world.repository, { purged: "" });
    const bare = withRemote(world);
    const { id, branch } = await world.sh(commit("mine"));
    git(bare, "update-ref", "refs/heads/trunk", "trunk^");
    expect((await world.json("pr", id, "--force")).runs.at(-1).error.code).toBe("history-rewritten");
    world.git("reset", "--hard", "HEAD^");
    await world.belay("update", id);
    await world.belay("pr", id);
    expect(git(bare, "log", "--format=", "--name-only", branch)).not.toContain("purged");

    for (const step of [
      "update-ref -d refs/remotes/origin/trunk",
      "reflog expire --expire=now --all",
      "gc --quiet --prune=now",
    ])
      world.git(...step.split(" "));
    expect((await world.json("rewind", id, "undo")).error).toBeUndefined();
    expect(existsSync(join((await world.show(id)).worktree, "purged"))).toBe(true);
  });
});

describe("a delivery", () => {
  it.for([
    ["has not moved", {}],
    ["has moved", { theirs: "" }],
  ])("keeps the task's commits in the user's name, on a target that %s", async ([, files]) => {
    const world = createShellWorld();
    const { id, baseCommit } = await world.sh(`${commit("a")}; ${commit("b")}; touch c`);
    if (Object.keys(files).length > 0) commitFiles(world.repository, files);
    expect(await world.json("merge", id)).toMatchObject({ phase: "done", baseCommit, changes: { length: 3 } });
    expect(world.git("log", "-3", "--format=%an %cn %s").split("\n")).toEqual(
      ["Add c", "Write b", "Write a"].map((subject) => `Me Me ${subject}`),
    );
    await world.belay("send", id, commit("d"));
    await world.belay("merge", id);
    expect(subjects(world.repository, "trunk").slice(0, 2)).toEqual(["Write d", "Add c"]);
  });

  it("can be made again after a merge of the very same commits was undone", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("touch a; git add a; git commit -qm Mine");
    expect(pathsOf(await world.json("merge", id))).toEqual(["a"]);
    world.git("reset", "--hard", "HEAD^");
    await world.belay("merge", id);
    expect(subjects(world.repository, "trunk")).toEqual(["Mine", "Add files"]);
  });

  it("can be made again after the copies that it made were undone, and the task was rebased", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh("touch a; git add a; git commit -qm Mine");
    commitFiles(world.repository, { theirs: "" });
    await world.belay("merge", id);
    world.git("reset", "--hard", "HEAD^");
    git(worktree, "rebase", "trunk");
    expect(pathsOf(await world.show(id))).toEqual(["a"]);
  });

  it("can be made after a merge by hand was undone", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh(commit("a"));
    world.git("pull", "--ff-only", worktree, "HEAD");
    world.git("reset", "--hard", "HEAD^");
    expect((await world.json("merge", id)).phase).toBe("done");
  });

  it("never rewrites what it has pushed", async () => {
    const world = createShellWorld();
    const bare = withRemote(world);
    const { id, branch, worktree } = await world.sh(`${commit("a")}; ${commit("b")}`);
    const tips = [];
    const push = async () => {
      expect((await world.belay("pr", id)).code).toBe(0);
      tips.push(git(bare, "rev-parse", branch));
      expect(git(bare, "rev-parse", `${branch}^{tree}`)).toBe((await world.show(id)).tree);
    };
    await push();
    expect(subjects(bare, `trunk..${branch}`)).toEqual(["Write b", "Write a"]);
    commitFiles(world.repository, { theirs: "" });
    await world.belay("update", id);
    await push();
    await world.belay("send", id, "git reset -q --hard trunk; echo other > a; git add a; git commit -qm Anew");
    await push();
    await world.belay("merge", id);
    expect(git(worktree, "rev-list", ...tips, "--not", "trunk")).toBe("");
  });

  it("is refused for a credential that only an earlier commit has, unless it is squashed", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("true");
    const { worktree } = await world.show(id);
    for (const content of [TOKEN, "clean"]) commitFiles(worktree, { a: content });
    expect((await world.belay("merge", id)).stderr).toMatch(/a has what looks like a credential in commit.*--squash/s);
    expect((await world.belay("merge", id, "--squash")).code).toBe(0);
    expect(world.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(TOKEN);
  });

  it("leaves an included file out of each commit", async () => {
    const world = createShellWorld({ files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" } });
    writeFiles(world.repository, { ".env": "MODE=mine\n" });
    const { id } = await world.sh(`git add -f .env; ${commit("a")}`);
    await world.belay("merge", id);
    expect(world.git("log", "--format=%s", "--name-only", "-1")).toBe("Write a\n\na");
  });

  it("waits for a rebase or a bisect to end", async () => {
    const world = createShellWorld();
    const { id } = await world.sh(
      `${["a", "b", "c"].map((name) => commit(name)).join(";")}; git bisect start HEAD HEAD~3`,
    );
    expect(await world.refusal("merge", id, "--force")).toEqual([2, "git-in-progress"]);
    await world.belay("send", id, "git bisect reset");
    expect((await world.belay("merge", id)).code).toBe(0);
  });

  it("has none of setup's changes, and no check sees those that setup no longer makes", async () => {
    const files = { lock: "old\n", "setup.sh": "echo new > lock\n", ".belay/config.yaml": "setup: sh setup.sh" };
    const world = createShellWorld({ files });
    const { id } = await world.sh("touch a", "--check", "grep new lock");
    await world.belay("merge", id);
    expect(world.git("diff", "--name-only", "HEAD^")).toBe("a");
    expect((await world.json("send", id, "echo true > setup.sh")).checks).toMatchObject([{ status: "failed" }]);
  });

  it("stops when a hook edits a file that was reviewed", async () => {
    const world = createShellWorld();
    writeFiles(world.repository, { ".git/hooks/pre-commit": "#!/bin/sh\necho hooked > a\n" });
    chmodSync(join(world.repository, ".git/hooks/pre-commit"), 0o755);
    const { id } = await world.sh("touch a");
    world.answer(PASS);
    await world.belay("review", id);
    expect((await world.json("merge", id)).runs.at(-1).error.message).toContain("nobody has looked at a");
  });

  it("leaves the checkout as it was if Git fails half way", async () => {
    const world = createShellWorld({ files: { a: "old\n", "gone/b": "old\n", ".gitattributes": "z filter=full\n" } });
    const { id } = await world.sh("echo new > a; rm -r gone; mkdir d; touch d/c; echo z > z");
    for (const [key, value] of Object.entries({ smudge: "false", clean: "cat", required: "true" }))
      world.git("config", `filter.full.${key}`, value);
    expect((await world.belay("merge", id)).code).toBe(1);
    expect(world.git("status", "--short")).toEqual("");
    expect(existsSync(join(world.repository, "d"))).toEqual(false);
  });
});

describe("a conflict", () => {
  const files = { "logo.png": binary(0), lock: "one\n", ".gitattributes": "lock -diff\n" };

  it.for([
    ["of a binary file", "printf '\\0\\1' > logo.png", { "logo.png": binary(2) }, "UU logo.png"],
    ["of a file that was deleted", "rm lock", { lock: "theirs\n" }, "DU lock"],
    ["with a commit", commit("lock"), { lock: "theirs\n" }, "UU lock"],
  ])("%s counts until someone resolves it", async ([, work, theirs, status]) => {
    const world = createShellWorld({ files });
    const { id, worktree } = await world.sh(`touch more; ${work}`);
    commitFiles(world.repository, theirs);
    world.onBelay("true");
    expect((await world.json("update", id)).concerns).toContainEqual(expect.objectContaining({ kind: "conflict" }));
    expect(git(worktree, "status", "--short")).toContain(status);
    expect(await world.refusal("merge", id, "--force")).toEqual([2, "merge-conflict"]);
    const fork = await world.json("fork", id, "--new-session");
    expect(await world.refusal("merge", fork.id, "--force")).toEqual([2, "merge-conflict"]);
    await world.belay("send", id, "echo both > lock; git add -A");
    expect((await world.belay("merge", id)).code).toBe(0);
    expect(read(world.repository, "lock")).toEqual("both\n");
    expect(world.git("status", "--short")).toEqual("");
  });

  it("of folders is one too", async () => {
    const world = createShellWorld({ files: { "d/a": "one\n", "d/b": "two\n" } });
    const { id } = await world.sh("touch d/c");
    rmSync(join(world.repository, "d"), { recursive: true });
    commitFiles(world.repository, { "x/a": "one\n", "y/b": "two\n" });
    expect(await world.refusal("merge", id)).toEqual([2, "merge-conflict"]);
  });

  it("is found by its markers whatever the attributes say", async () => {
    const world = createShellWorld({ files });
    const { id } = await world.sh("echo '<<<<<<< ours' > lock");
    expect((await world.belay("merge", id)).stderr).toContain("lock has conflict markers");
  });
});

describe("a check", () => {
  it("that fails on the base too says so, to the person and to the agent, and proves nothing", async () => {
    const world = createShellWorld({ files: { answer: "41\n" } });
    const checks = ["--check", "cat answer; grep -q 42 answer", "--check", "! test -e broken"];
    const { id, checks: results } = await world.sh("echo 40 > answer; touch broken", ...checks);
    expect(results.map(({ failedOnBase }) => failedOnBase)).toEqual([true, undefined]);
    expect((await world.belay("merge", id)).stderr).toContain("failed, as it does on the base");
    world.onBelay("echo 42 > answer; rm broken; touch a.test.js");
    await world.belay("send", id, "--failed-checks");
    expect(world.lastPrompt()).toMatch(/40\n.*This check also fails on the base.*\n41/s);
    expect((await world.json("check", id, "--prove")).proof.status).toBe("inconclusive");
  });

  it("sees the line endings that a fresh checkout would have", async () => {
    const world = createShellWorld({ files: { "run.sh": "true\n" } });
    const { checks } = await world.sh("echo '*.sh eol=crlf' > .gitattributes", "--check", "sh run.sh");
    expect(checks).toMatchObject([{ status: "failed" }]);
  });
});

describe("a task that waits", () => {
  it("is not released by a merge into another branch", async () => {
    const world = createShellWorld();
    world.git("branch", "release");
    const parent = await world.sh("touch a");
    const child = await world.sh("cp a b", "--after", parent.id, "--detach");
    await world.belay("merge", parent.id, "--into", "release");
    expect((await world.show(child.id)).after).toEqual([parent.id]);
    await world.belay("merge", parent.id);
    expect(pathsOf(await world.json("wait", child.id))).toEqual(["b"]);
  });
});

it("takes a file that is added by force, and drops one that is untracked and ignored", async () => {
  const world = createShellWorld({ files: { ".gitignore": "*.log\n", built: "" } });
  const task = await world.sh(
    "touch a.log b.log; git add -f a.log; git rm -q --cached built; echo built >> .gitignore",
  );
  expect(git(task.worktree, "ls-tree", "--name-only", task.tree)).toBe(".gitignore\na.log");
  rmSync(join(task.worktree, "a.log"));
  expect(pathsOf(await world.show(task.id))).toEqual([".gitignore", "built"]);
});
