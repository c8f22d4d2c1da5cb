import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { commitFiles, git, until, writeFiles } from "../support/scratch.ts";
import { createShellWorld, read } from "../support/shell-world.ts";
import { killHard } from "../support/world.ts";
import { serveGitHub } from "./support/github.ts";
import { requirePrerequisite, whyMissing } from "./support/prerequisites.ts";

requirePrerequisite(whyMissing("gh"));

const ADDRESS = "https://github.com/acme/shop.git";

/** The real `gh` sends every request to a socket of the test's, and Git finds the address in a bare repository. */
async function withGitHub({ signedIn = true } = {}) {
  const world = createShellWorld({ env: signedIn ? { GH_TOKEN: "made-up-token" } : {} });
  const [bare, socket] = [join(world.root, "remote.git"), join(world.root, "github.sock")];
  git(world.root, "clone", "--quiet", "--bare", world.repository, bare);
  world.git("remote", "add", "origin", ADDRESS);
  world.git("config", `url.${bare}.insteadOf`, ADDRESS);
  writeFiles(world.user, { ".config/gh/config.yml": `http_unix_socket: ${socket}\n` });
  const onPush = (commands = "") => {
    writeFiles(bare, { "hooks/post-receive": `#!/bin/sh\necho >> ${world.root}/pushes\n${commands}\n` });
    chmodSync(join(bare, "hooks/post-receive"), 0o755);
  };
  onPush();
  const task = await world.sh("echo 42 > a.txt", "--title", "Add the answer", "--check", "grep 42 a.txt");
  const pushes = () => read(world.root, "pushes").length;
  return { ...world, bare, onPush, pushes, task, id: task.id, github: await serveGitHub(socket, bare) };
}

it("opens a draft with the evidence, then follows its checks, its review and its merge", async () => {
  const { id, task, github, bare, ...world } = await withGitHub();
  const settings = read(world.repository, ".git/config");
  const child = await world.sh("cat a.txt", "--after", id, "--detach");
  const opened = await world.belay("pr", id);
  expect({ code: opened.code, stdout: opened.stdout }).toEqual({
    code: 0,
    stdout: expect.stringContaining("draft · checks none yet"),
  });
  const [pull] = github.pulls;
  expect(pull).toMatchObject({
    isDraft: true,
    title: "Add the answer",
    baseRefName: "trunk",
    headRefName: task.branch,
  });
  expect(pull.body).toContain("Check `grep 42 a.txt` **passed**");
  expect(git(bare, "rev-parse", `${task.branch}^{tree}`)).toEqual(task.tree);
  expect(read(world.repository, ".git/config")).toEqual(settings);

  pull.checks = [
    { __typename: "CheckRun", name: "build", status: "IN_PROGRESS" },
    { __typename: "StatusContext", context: "lint", state: "SUCCESS" },
  ];
  const pending = await world.belay("pr", id, "--json");
  expect({ code: pending.code, phase: pending.json.phase }).toEqual({ code: 0, phase: "delivered" });
  expect(pending.json.delivery.pullRequest.checks).toMatchObject([
    { name: "build", status: "pending" },
    { name: "lint", status: "passed" },
  ]);
  Object.assign(pull.checks[0], { status: "COMPLETED", conclusion: "FAILURE" });
  pull.reviewDecision = "CHANGES_REQUESTED";
  const watched = await world.belay("pr", id, "--watch");
  expect({ code: watched.code, stdout: watched.stdout }).toEqual({
    code: 1,
    stdout: expect.stringContaining("checks failed: build · review changes-requested"),
  });

  const oid = git(bare, "commit-tree", "-p", "trunk", "-m", "Squashed", task.tree);
  git(bare, "update-ref", "refs/heads/trunk", oid);
  Object.assign(pull, { state: "MERGED", mergeCommit: { oid } });
  expect((await world.json("pr", id, "--watch")).phase).toBe("done");
  expect(await world.json("wait", child.id)).toMatchObject({ baseCommit: oid, run: { reply: "42\n" } });
  expect(world.pushes()).toEqual(1);
  expect(github.pulls.length).toEqual(1);
});

it("reuses an open pull request, keeps what people wrote in it, and never forces a push", async () => {
  const { id, task, github, bare, ...world } = await withGitHub();
  const pull = github.open({ headRefName: task.branch, baseRefName: "trunk", isDraft: false, body: "My own words." });
  const first = (await world.json("pr", id)).delivery.commit;
  commitFiles(world.repository, { "b.txt": "moved" });
  await world.belay("update", id);
  const { tree, delivery } = await world.json("pr", id);
  expect({ pulls: github.pulls.length, state: delivery.pullRequest.state }).toEqual({ pulls: 1, state: "open" });
  expect(pull.body.match(/My own words|What Belay verified|\b[0-9a-f]{40}\b/g)).toEqual([
    "My own words",
    "What Belay verified",
    tree,
  ]);
  expect(git(bare, "log", "-1", "--format=%P", task.branch)).toBe(`${first} ${world.git("rev-parse", "trunk")}`);

  const theirs = git(bare, "commit-tree", "-p", task.branch, "-m", "Theirs", tree);
  git(bare, "update-ref", `refs/heads/${task.branch}`, theirs);
  await world.belay("send", id, "touch more");
  expect((await world.belay("pr", id)).code).toEqual(1);
  expect(git(bare, "rev-parse", task.branch)).toEqual(theirs);
});

it("pushes and says what to do next, when signed out or not on GitHub", async () => {
  const { id, task, bare, ...world } = await withGitHub({ signedIn: false });
  const signedOut = await world.belay("pr", id);
  expect({ code: signedOut.code, stdout: signedOut.stdout }).toEqual({
    code: 0,
    stdout: expect.stringContaining("gh auth login"),
  });
  world.git("remote", "set-url", "origin", bare);
  expect((await world.json("pr", id)).delivery.advice).toContain(`merge ${task.branch} into trunk`);
  expect(git(bare, "rev-parse", `${task.branch}^{tree}`)).toEqual(task.tree);
  expect(world.pushes()).toEqual(1);
});

it("finds a push that was cut off on the remote, and pushes nothing twice", async () => {
  const { id, github, ...world } = await withGitHub();
  const file = join(world.root, "supervisor");
  world.onPush(`p=$$; until ps -o args= -p $p | grep -q supervisor; do p=$(ps -o ppid= -p $p); done
    echo $p > ${file}.new; mv ${file}.new ${file}; while kill -0 $p; do sleep 0.02; done`);
  await world.belay("pr", id, "--detach");
  await until(() => existsSync(file));
  await killHard(Number(read(world.root, "supervisor")));
  const { delivery } = await world.show(id);
  expect(delivery?.state).toBe("pushing");
  github.down = true;
  expect((await world.belay("pr", id)).code).toBe(1);
  github.down = false;
  expect((await world.json("pr", id)).delivery).toMatchObject({
    state: "pushed",
    commit: delivery?.commit,
    pullRequest: { state: "draft" },
  });
  expect(world.pushes()).toBe(1);
});
