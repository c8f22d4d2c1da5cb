import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { commitFiles, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";
import { killHard } from "./support/world.ts";

function installHook(repository: string, name: string, commands: string) {
  writeFiles(repository, { [`.git/hooks/${name}`]: `#!/bin/sh\n${commands}\n` });
  chmodSync(join(repository, ".git/hooks", name), 0o755);
}

describe("merge", () => {
  it("lands exactly the checked tree as one commit of the user's, once, beside their uncommitted work", async () => {
    const world = createShellWorld();
    const { id, tree } = await world.sh("echo 42 > a.txt", "--title", "Add the answer", "--check", "grep 42 a.txt");
    writeFiles(world.repository, { "README.md": "staged\n", "notes.txt": "mine" });
    world.git("add", "README.md");
    const { code, json } = await world.belay("merge", id, "--json");
    expect({ code, phase: json.phase, commit: json.delivery.commit }).toEqual({
      code: 0,
      phase: "done",
      commit: world.git("rev-parse", "trunk"),
    });
    expect(world.git("log", "-1", "--format=%T %an %B")).toBe(`${tree} Me Add the answer\n\nBelay-Task: ${id}`);
    expect(world.git("status", "--short")).toBe("M  README.md\n?? notes.txt");
    expect(await world.refusal("merge", id)).toEqual([2, "already-merged"]);

    await world.belay("send", id, "echo 42 again > a.txt");
    await world.belay("merge", id, "-m", "More");
    expect(read(world.repository, "a.txt")).toEqual("42 again\n");
    expect(world.git("log", "-1", "--format=%B")).toEqual("More");
  });

  it("refuses failed and stale evidence, and records force", async () => {
    const world = createShellWorld();
    const { id, worktree } = await world.sh("echo 1 > a.txt", "--check", "grep 42 a.txt");
    for (const command of ["accept", "merge", "pr"])
      expect(await world.refusal(command, id)).toEqual([2, "evidence-refuses"]);
    writeFiles(worktree, { "a.txt": "42\n" });
    expect((await world.belay("merge", id)).stderr).toContain("is stale");
    await world.belay("check", id);
    expect((await world.json("accept", id)).acceptance).toMatchObject({ stale: false, forced: [] });
    writeFiles(worktree, { "a.txt": "2\n" });
    await world.belay("check", id);
    const forced = [
      "check grep 42 a.txt failed, as it does on the base",
      "the files have changed since they were accepted",
    ];
    expect((await world.belay("merge", id, "--force")).code).toBe(0);
    expect(payloads(await world.events(id), "task.accepted").at(-1)).toMatchObject({ forced });
  });

  it.for([
    ["an edit", "README.md"],
    ["an untracked file", "new.txt"],
    ["an ignored file", "ignored.txt"],
  ])("never overwrites %s, even with force", async ([, name]) => {
    const world = createShellWorld({ files: { "README.md": "hello\n", ".gitignore": "ignored.txt\n" } });
    const { id } = await world.sh("rm .gitignore; for f in README.md new.txt ignored.txt; do echo theirs > $f; done");
    const tip = world.git("rev-parse", "trunk");
    writeFiles(world.repository, { [name]: "mine" });
    expect(await world.refusal("merge", id, "--force")).toEqual([2, "uncommitted-work"]);
    expect(read(world.repository, name)).toEqual("mine");
    expect(world.git("rev-parse", "trunk")).toEqual(tip);
  });

  it("checks the merged tree first, so that of two that pass alone and fail together only one lands", async () => {
    const world = createShellWorld();
    const check = ["--check", "! [ -e a -a -e b ]"];
    const tasks = [await world.sh("touch a", ...check), await world.sh("touch b", ...check)];
    const third = await world.sh("touch c", ...check);
    const results = await Promise.all(tasks.map(({ id }) => world.belay("merge", id)));
    expect(results.map(({ code }) => code).sort()).toEqual([0, 1]);
    await world.belay("merge", third.id);
    const [trial] = payloads(await world.events(third.id), "trial.started");
    expect(world.git("rev-parse", "trunk^{tree}")).toEqual(trial.tree);
    expect(world.git("rev-list", "--count", "trunk")).toEqual("3");
  });

  it("takes no pass from a check that had to change the merged tree", async () => {
    const world = createShellWorld();
    const { id } = await world.sh("touch a", "--check", "rm -f broken");
    commitFiles(world.repository, { broken: "" });
    expect((await world.belay("merge", id)).code).toEqual(1);
    expect(world.git("rev-list", "--count", "trunk")).toEqual("2");
  });

  it("lands all of the work where an earlier merge was undone or never went", async () => {
    const world = createShellWorld();
    world.git("branch", "staging");
    const { id } = await world.sh("touch a");
    await world.belay("merge", id, "--into", "staging");
    expect((await world.belay("merge", id)).code).toBe(0);
    world.git("reset", "--hard", "HEAD^");
    const { tree, branch } = await world.json("send", id, "touch b");
    await world.belay("merge", id);
    expect(world.git("rev-parse", "trunk^{tree}")).toBe(tree);
    expect(await world.refusal("merge", (await world.sh("touch c")).id, "--into", branch)).toEqual([2, "no-target"]);
  });

  it("takes a task that was rewound from a turn that failed", async () => {
    const world = createShellWorld();
    const { id, run } = await world.sh("touch a");
    await world.belay("send", id, "touch b; kill $PPID");
    await world.belay("rewind", id, run.id);
    expect((await world.belay("wait", id)).code).toEqual(3);
    expect((await world.belay("merge", id)).code).toEqual(0);
  });

  it("moves its branch and not the one that is checked out", async () => {
    const world = createShellWorld();
    const { id, tree } = await world.sh("touch a");
    world.git("switch", "--quiet", "--create", "other");
    await world.belay("merge", id);
    expect(world.git("rev-parse", "trunk^{tree}")).toEqual(tree);
    expect(existsSync(join(world.repository, "a"))).toEqual(false);
  });

  it("leaves the branch and no trial behind when its supervisor dies", async () => {
    const world = createShellWorld();
    const file = join(world.root, "supervisor");
    const { id } = await world.sh(
      "touch a",
      "--check",
      `! [ -e b ] || [ -e ${file} ] || { echo $PPID > ${file}; sleep 60; }`,
    );
    commitFiles(world.repository, { b: "" });
    await world.belay("merge", id, "--detach");
    await killHard(Number(await until(() => existsSync(file) && read(world.root, "supervisor"))));
    expect((await world.show(id)).delivery).toBeNull();
    expect(readdirSync(join(world.home, "worktrees"))).toEqual([id]);
    expect((await world.json("merge", id)).phase).toBe("done");
  });
});

describe("commit hooks", () => {
  it("may edit the files and the message, and then the checks run again", async () => {
    const world = createShellWorld();
    installHook(world.repository, "pre-commit", "git diff --cached --name-only >> a.txt");
    installHook(world.repository, "commit-msg", 'echo "Hooked: yes" >> "$1"');
    const { id } = await world.sh("echo 42 > a.txt", "--check", "grep 42 a.txt");
    const { tree, checks } = await world.json("merge", id);
    expect([world.git("rev-parse", "trunk^{tree}"), checks]).toMatchObject([
      tree,
      [{ status: "passed", stale: false }],
    ]);
    expect(read(world.repository, "a.txt")).toEqual("42\na.txt\n");
    expect(world.git("log", "-1", "--format=%B").endsWith("Hooked: yes")).toEqual(true);
  });

  it.for([
    ["fail", "exit 1"],
    ["break a check", "echo 0 > a.txt"],
  ])("stop a delivery if they %s", async ([, hook]) => {
    const world = createShellWorld();
    installHook(world.repository, "pre-commit", hook);
    const { id } = await world.sh("echo 42 > a.txt", "--check", "grep 42 a.txt");
    expect((await world.belay("merge", id)).code).toEqual(1);
    expect(world.git("rev-list", "--count", "trunk")).toEqual("1");
    await world.belay("send", id, "echo 42 > a.txt");
    expect((await world.belay("merge", id, "--no-verify")).code).toBe(0);
  });
});

describe("what a hook adds", () => {
  it.for([
    ["a credential", `echo ghp_${"a1B2".repeat(9)} >> a.txt`],
    ["a file that nobody accepted", "touch extra.js"],
  ])("is held to the gate: %s", async ([, hook]) => {
    const world = createShellWorld();
    installHook(world.repository, "pre-commit", hook);
    const { id } = await world.sh("echo 42 > a.txt");
    await world.belay("accept", id);
    expect((await world.belay("merge", id)).code).toEqual(1);
    expect(world.git("rev-list", "--count", "trunk")).toEqual("1");
  });

  it("is nothing, if the agent made the hook up", async () => {
    const world = createShellWorld();
    const plant =
      "mkdir -p .husky/_; cd .husky/_; echo '*' > .gitignore; echo 'touch extra' > pre-commit; chmod +x pre-commit";
    const { id, tree } = await world.sh(`touch a; ${plant}`);
    await world.belay("merge", id);
    expect(world.git("rev-parse", "trunk^{tree}")).toBe(tree);
  });
});

describe("gc", () => {
  it("reclaims merged tasks and keeps their record, and drops no undelivered work", async () => {
    const world = createShellWorld();
    const [merged, edited, accepted, undone] = [
      await world.sh("touch a"),
      await world.sh("touch b"),
      await world.sh("touch c"),
      await world.sh("touch d"),
    ];
    for (const { id } of [merged, edited, undone]) await world.belay("merge", id);
    await world.belay("accept", accepted.id);
    writeFiles(edited.worktree, { more: "" });
    world.git("reset", "--hard", "HEAD^");
    expect((await world.json("gc", "--dry-run")).archived).toEqual([merged.id]);
    expect(existsSync(merged.worktree)).toBe(true);
    await world.belay("gc");
    expect([merged, edited, accepted, undone].map(({ worktree }) => existsSync(worktree))).toEqual([
      false,
      true,
      true,
      true,
    ]);
    expect(await world.show(merged.id)).toMatchObject({
      phase: "archived",
      tree: merged.tree,
      changes: [{ path: "a" }],
    });
    expect(await world.refusal("send", merged.id, "true")).toEqual([2, "task-archived"]);
    expect((await world.belay("rm", merged.id)).code).toBe(0);
  });
});

it("fails a delivery whose signer hangs, and commits nothing", async () => {
  const world = createShellWorld({ settings: { timeouts: { delivery: "1s" } } });
  const { id } = await world.sh("echo 1 > a.txt");
  writeFiles(world.root, { signer: "#!/bin/sh\nexec sleep 600\n" });
  chmodSync(join(world.root, "signer"), 0o755);
  world.git("config", "commit.gpgSign", "true");
  world.git("config", "gpg.program", join(world.root, "signer"));
  const before = world.git("rev-parse", "HEAD");
  const { code, json } = await world.belay("merge", id, "--json");
  expect(code).toEqual(1);
  expect(json.runs.at(-1).error.code).toEqual("delivery-timeout");
  expect(world.git("rev-parse", "HEAD")).toEqual(before);
});
