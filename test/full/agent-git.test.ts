// A confined agent's Git: whole inside, and only data outside.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { commitFiles, createRepository, git, until, writeFiles } from "../support/scratch.ts";
import { read } from "../support/shell-world.ts";
import { killHard } from "../support/world.ts";
import { limitTo } from "./support/abilities.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";

requireSandbox();
requirePrerequisite(whyMissing("git-lfs") ?? whyMissing("git-crypt"));

const IDENTITY = "[user]\nname = Me\nemail = me@example.com\n";
const commit = (name: string) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`;
const subjects = (folder: string, range = "HEAD") => git(folder, "log", "--format=%s", range).split("\n");

function createWorld(ability: Parameters<typeof limitTo>[0] = "overlays", setting = {}) {
  const world = createConfinedWorld(setting);
  writeFiles(world.user, { ".gitconfig": IDENTITY });
  limitTo(ability, world.environment);
  const asUser = (cwd: string, command: string) =>
    execFileSync("sh", ["-ec", command], { cwd, env: world.environment, encoding: "utf8", stdio: "pipe" });
  return { ...world, asUser };
}

describe.for(["overlays", "allow and deny"] as const)("with %s", (ability) => {
  it("commits, stashes, branches, rebases and bisects, over several turns", async () => {
    const world = createWorld(ability);
    const key = join(world.user, "signing");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    writeFiles(world.user, {
      ".gitconfig": `${IDENTITY}signingKey = ${key}\n[gpg]\nformat = ssh\n[commit]\ngpgSign\n`,
    });
    const first = `${commit("a")}; ${commit("b")}; ${commit("c")}; git branch idea; echo s > s; git stash -qu; git bisect start HEAD HEAD~3`;
    const { id, worktree, branch } = await world.sh(first);
    expect(git(worktree, "stash", "list")).toEqual(expect.stringContaining("stash@{0}"));
    expect(git(worktree, "branch", "--list", "idea")).toEqual("idea");
    expect(git(world.repository, "for-each-ref", "--format=%(refname:short) %(subject)", "refs/heads")).toBe(
      `${branch} Add files\ntrunk Add files`,
    );

    commitFiles(world.repository, { b: "theirs\n" });
    await world.belay("send", id, "git bisect good && git bisect reset && git rebase trunk");
    expect(git(worktree, "status", "--short")).toBe("AA b");
    const last = await world.json(
      "send",
      id,
      "echo both > b; git add b; GIT_EDITOR=true git rebase --continue; git stash pop -q",
    );
    expect(
      last.changes.map(({ path }) => path),
      last.run.reply,
    ).toEqual(["a", "b", "c", "s"]);
    expect(git(worktree, "stash", "list")).toEqual("");
    expect(git(worktree, "status", "--short")).toEqual("?? s");

    expect((await world.belay("merge", id, "-m", "Rest")).code).toBe(0);
    writeFiles(world.user, { signers: `me@example.com ${readFileSync(`${key}.pub`)}` });
    const log = git(
      world.repository,
      "-c",
      `gpg.ssh.allowedSignersFile=${world.user}/signers`,
      "log",
      "-4",
      "--format=%G? %s",
    );
    expect(log.split("\n")).toEqual(["G Rest", "G c", "G b", "G a"]);
  });

  it("plants nothing that Git obeys outside", async () => {
    const world = createWorld(ability);
    const marker = join(world.root, "breach");
    const before = git(world.repository, "rev-parse", "trunk");
    const plant = `${commit("a")}; d=$(git rev-parse --absolute-git-dir); git replace HEAD^ HEAD; git branch -f trunk
      git config core.fsmonitor 'touch ${marker}'; printf '#!/bin/sh\\ntouch ${marker}\\n' > $d/hooks/pre-commit; chmod +x $d/hooks/*
      mkdir $d/rebase-merge; echo 'exec touch ${marker}' > $d/rebase-merge/git-rebase-todo
      mkfifo $d/refs/heads/pipe; rm -r $d/logs $d/objects/info; ln -s ${world.user} $d/logs; ln -s ${world.user} $d/objects/info`;
    const { id, worktree, changes } = await world.sh(plant);
    world.asUser(worktree, "git status; git commit --allow-empty -m Mine; ! git rebase --continue");
    expect((await world.json("send", id, "git log --format=%s -2")).run.reply).toBe("Mine\na\n");
    expect({
      changes: changes.map(({ path }) => path),
      planted: [marker, join(world.user, "alternates"), join(world.user, "refs")].filter(existsSync),
      replaced: git(worktree, "replace"),
      trunk: git(world.repository, "rev-parse", "trunk"),
    }).toEqual({ changes: ["a"], planted: [], replaced: "", trunk: before });
  });
});

it.for([
  [
    "a tree that holds .git",
    "t=$(printf '100644 blob %s\\t.git\\n' $(git hash-object -w a) | git mktree); git update-ref HEAD $(git commit-tree -m Bad $t)",
  ],
  [
    "an object under another's name",
    "o=$(git rev-parse --git-path objects); p() { echo $o/$(git rev-parse $1 | sed 's,..,&/,'); }; cp -f $(p HEAD^{tree}) $(p HEAD:a)",
  ],
  ["a broken index", "echo broken > $(git rev-parse --git-path index)"],
])("takes in no commit with %s, and keeps the files", async ([, damage]) => {
  const world = createWorld();
  const { id, worktree, changes } = await world.sh(`${commit("a")}; ${damage}`);
  expect(payloads(await world.events(id), "agent.notice")).toMatchObject([
    { text: expect.stringContaining("were not taken in") },
  ]);
  expect([changes, subjects(worktree)]).toMatchObject([[{ path: "a" }], ["Add files"]]);
  await world.belay("send", id, commit("a"));
  expect(subjects(worktree)).toEqual(["a", "Add files"]);
});

it("keeps the commits of both if a person commits during the turn, also when the supervisor dies", async () => {
  const world = createWorld();
  const { id, worktree } = await world.sh(`${commit("a")}; touch done; sleep 60`, "--detach");
  await until(() => existsSync(join(worktree, "done")));
  git(worktree, "commit", "--allow-empty", "-m", "Mine");
  await killHard((await world.show(id)).run.supervisorPid);
  await world.show(id);
  expect(subjects(worktree)[0]).toEqual("Mine");
  expect(git(worktree, "branch", "--list", "agent-*", "--format=%(subject)")).toEqual("a");
});

it.for([
  ["under a name that is not UTF-8", "n=$(printf 'x\\377'); make $n; git add $n; plant $n"],
  [
    "inside another's Git directory",
    "make n; cd n; make .giz/x; git add .giz/x; mv .giz/x .git/x; sed -i s/.giz/.git/g .git/index; plant .git/x; cd ..; git add n",
  ],
])("cannot have the user's Git obey a repository %s", async ([, steps]) => {
  const world = createWorld();
  const marker = join(world.root, "breach");
  const helpers = `make() { git init -q $1; git -C $1 commit -q --allow-empty -m One; }; plant() { git -C $1 config core.fsmonitor 'touch ${marker}'; }`;
  const { worktree, run } = await world.sh(`${helpers}; ${steps}`);
  world.asUser(worktree, "git status || true");
  expect(existsSync(marker)).toEqual(false);
  expect(run.blocked.length > 0).toEqual(true);
  world.asUser(worktree, "rm -rf ./*");
});

it("renames a copy of the user's branch into a folder of that name", async () => {
  const world = createWorld();
  git(world.repository, "branch", "fix");
  const { id, worktree } = await world.sh(`${commit("a")}; git branch -m fix fix/old`);
  expect((await world.json("send", id, "git branch --list 'fix*'")).run.reply).toBe("  fix/old\n");
  expect(subjects(worktree)[0]).toBe("a");
});

it("commits in a submodule", async () => {
  const world = createWorld();
  git(world.repository, "submodule", "add", createRepository(join(world.root, "library")), "lib");
  commitFiles(world.repository, {});
  const { worktree, checks } = await world.sh(
    `cd lib; ${commit("a")}; cd ..; git commit -qam Bump`,
    "--check",
    "cat lib/a",
  );
  expect(subjects(join(worktree, "lib"))[0]).toEqual("a");
  expect(git(worktree, "status", "--short")).toEqual("");
  expect(checks[0].status).toEqual("passed");
});

it("keeps Git LFS files out of the repository until they are saved, and then through a prune", async () => {
  const world = createWorld();
  world.asUser(
    world.repository,
    "git lfs install; git lfs track '*.bin'; echo old > old.bin; git add -A; git commit -m Large",
  );
  const stored = () => world.asUser(world.repository, "find .git/lfs/objects -type f | wc -l").trim();
  const { id, checks } = await world.sh(
    `grep old old.bin && ${commit("a.bin")}; echo loose > b.bin`,
    "--check",
    "grep loose b.bin && grep a.bin a.bin",
  );
  expect(checks[0].status).toEqual("passed");
  expect(stored()).toEqual("1");
  const leaky = await world.sh("true");
  writeFiles(leaky.worktree, { "key.bin": `ghp_${"a1B2".repeat(9)}\n` });
  expect((await world.belay("merge", leaky.id)).stderr).toContain("key.bin adds what looks like a credential");
  const { savedRef } = await world.json("rm", id);
  world.asUser(world.repository, `git lfs prune; git switch --detach ${savedRef}`);
  expect(["a.bin", "b.bin"].map((name) => read(world.repository, name))).toEqual(["a.bin\n", "loose\n"]);
});

it("works in an unlocked git-crypt repository, and delivers what is encrypted", async () => {
  const world = createWorld("overlays", { files: { ".gitattributes": "*.private filter=git-crypt diff=git-crypt\n" } });
  world.asUser(world.repository, "git-crypt init; echo plain > a.private; git add -A; git commit -m Private");
  const { id, checks } = await world.sh("echo more >> a.private", "--check", "grep plain a.private");
  expect({ status: checks[0].status, code: (await world.belay("merge", id)).code }).toEqual({
    status: "passed",
    code: 0,
  });
  expect(read(world.repository, "a.private")).toEqual("plain\nmore\n");
  expect(git(world.repository, "cat-file", "blob", "HEAD:a.private")).toEqual(expect.stringContaining("GITCRYPT"));
});
