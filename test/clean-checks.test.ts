// What checks see, and the user's secrets, on a machine with no sandbox too.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { payloads } from "./support/cli.ts";
import { filesHolding, git, writeFiles } from "./support/scratch.ts";
import { createShellWorld } from "./support/shell-world.ts";

const withSettings = (settings: object, files = {}) =>
  createShellWorld({
    files: { ".gitignore": "lib/\nnode_modules\n", ".belay/config.yaml": stringify(settings), ...files },
  });

describe("a check", () => {
  it("gets no ignored file of the agent's, and names those that it may have needed", async () => {
    const world = withSettings({ checks: { test: "cat src/lib/util.js" } }, { "package.json": "{}" });
    const { id, checks, run } = await world.sh("mkdir -p src/lib; touch src/lib/util.js src/main.js");
    expect(checks).toMatchObject([{ status: "failed" }]);
    expect(run.blocked).toMatchObject([{ files: ["src/lib"], hint: expect.stringContaining("`setup: npm install") }]);
    world.onBelay("true");
    await world.belay("send", id, "--failed-checks");
    expect(world.lastPrompt()).toContain("that the agent made or changed: src/lib");
  });

  it("gets a dependency as setup made it, and what setup builds from the task's sources", async () => {
    const setup = "mkdir -p node_modules/dep lib && echo 1 > node_modules/dep/value && cat src/* > lib/all";
    const checks = { dep: "grep 1 node_modules/dep/value", built: "grep two lib/all" };
    const world = withSettings({ setup, checks }, { "src/a.txt": "one\n" });
    const { id, checks: results } = await world.sh("echo 2 > node_modules/dep/value; echo two > src/b.txt");
    expect(results.map(({ status }) => status)).toEqual(["passed", "passed"]);
    await world.belay("send", id, "echo notes > README.md");
    expect(payloads(await world.events(id), "setup.started")).toHaveLength(2);
  });

  it("gets the user's dependencies, without the copies of the checkout's own code among them", async () => {
    const manifest = JSON.stringify({ dependencies: { own: "file:./packages/own", other: "1" } });
    const world = withSettings(
      { checks: { test: "test -e node_modules/other && ! test -e node_modules/own" } },
      { "package.json": manifest },
    );
    writeFiles(world.repository, { "node_modules/own/index.js": "", "node_modules/other/index.js": "" });
    expect((await world.sh("true")).checks).toMatchObject([{ status: "passed" }]);
  });

  it("is not run again on the same files, unless a person asks", async () => {
    const world = createShellWorld();
    const log = join(world.root, "runs");
    const { id } = await world.sh("touch a", "--check", `printf x >> ${log}`);
    await world.belay("send", id, "touch b");
    const same = await world.json("send", id, "rm b");
    expect({ runs: readFileSync(log, "utf8"), checks: same.checks }).toMatchObject({
      runs: "xx",
      checks: [{ status: "passed", stale: false }],
    });
    await world.belay("check", id);
    expect(readFileSync(log, "utf8")).toBe("xxx");
  });
});

describe("a task's settings", () => {
  it("follow a changed or new check, and keep a dropped one and the setup until a person says otherwise", async () => {
    const world = withSettings({ setup: "true", checks: { test: "true", lint: "false" } });
    const { id } = await world.sh("touch a", "--check", "test -e a");
    const next = { setup: "mkdir -p lib", checks: { test: "test -d .", added: "test -d lib" } };
    writeFiles(world.repository, { ".belay/config.yaml": stringify(next) });
    const summary = ({ checks }) => checks.map(({ name, status, stale }) => `${name} ${stale ? "stale" : status}`);

    const shown = await world.show(id);
    expect(summary(shown)).toEqual(["test stale", "lint failed", "test -e a passed"]);
    expect(shown.warnings).toEqual([expect.stringMatching(/earlier setup and the check lint/)]);
    expect((await world.belay("show", id)).stdout).toContain(`belay check ${id} --update-settings`);
    expect((await world.belay("merge", id)).stderr).toContain("check added has not run");
    expect(summary(await world.json("check", id))).toEqual([
      "test passed",
      "added failed",
      "test -e a passed",
      "lint failed",
    ]);
    const updated = await world.json("check", id, "--update-settings");
    expect({ checks: summary(updated), warnings: updated.warnings }).toEqual({
      checks: ["test passed", "added passed", "test -e a passed"],
      warnings: [],
    });
  });

  it("take a corrected setup that never passed", async () => {
    const world = withSettings({ setup: "false" });
    const { id, run } = await world.sh("touch a");
    writeFiles(world.repository, { ".belay/config.yaml": "setup: exit 0" });
    expect({ code: run.error.code, state: (await world.json("retry", id)).run.state }).toEqual({
      code: "setup-failed",
      state: "completed",
    });
  });

  it("refuse the preset `auto` without a sandbox", async () => {
    expect(await createShellWorld().refusal("run", "true", "--approvals", "auto")).toEqual([2, "sandbox-unavailable"]);
  });
});

describe("a file of .worktreeinclude", () => {
  const SECRET = "plum-orchard-77";
  function withEnv() {
    const world = createShellWorld({ files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" } });
    writeFiles(world.repository, { ".env": `PORT=3000\nSHOP_PASSWORD=${SECRET}\n` });
    return world;
  }

  it("is masked wherever it is printed, and never delivered", async () => {
    const world = withEnv();
    const task = await world.sh("cat .env; : > .gitignore; git add --all; git commit -qm All", "--check", "cat .env");
    expect(task).toMatchObject({
      run: { reply: "PORT=3000\nSHOP_PASSWORD=[redacted]\n" },
      changes: [{ path: ".gitignore" }],
      checks: [{ status: "passed" }],
      concerns: [{ kind: "acts-by-itself", path: ".gitignore" }],
    });
    expect((await world.belay("merge", task.id)).code).toBe(0);
    expect(world.git("ls-files")).toBe(".gitignore\n.worktreeinclude");
    expect(filesHolding(world.home, SECRET)).toEqual([join(task.worktree, ".env")]);
  });

  it("stops a delivery that has its secret under another name, and reaches checks as the user has it", async () => {
    const world = withEnv();
    const task = await world.sh("cp .env settings.txt; echo PORT=1 > .env", "--check", "grep -q 3000 .env");
    expect(task).toMatchObject({ checks: [{ status: "passed" }], concerns: [{ kind: "credential" }] });
    expect((await world.belay("diff", task.id)).stdout).not.toContain(SECRET);
  });

  it("is proposed by init", async () => {
    const world = createShellWorld({ files: { ".gitignore": ".env*\n" } });
    writeFiles(world.repository, { ".env": "", ".env.production": "" });
    expect((await world.json("init")).include).toEqual(["/.env"]);
    expect(existsSync(join((await world.sh("true")).worktree, ".env"))).toBe(true);
  });
});

it("merges a filter's new script without running it", async () => {
  const world = createShellWorld({ files: { ".gitattributes": "*.txt filter=tidy\n", "a-tidy.sh": "cat\n" } });
  git(world.repository, "config", "filter.tidy.smudge", "sh a-tidy.sh");
  const marker = join(world.root, "ran");
  const { id } = await world.sh(`echo 'touch ${marker}; cat' > a-tidy.sh; echo new > b.txt`);
  expect((await world.belay("merge", id)).code).toBe(0);
  expect({ ran: existsSync(marker), text: readFileSync(join(world.repository, "b.txt"), "utf8") }).toEqual({
    ran: false,
    text: "new\n",
  });
});

it("keeps worktrees out of a home whose path has a dotted part", async () => {
  const world = createShellWorld();
  writeFiles(world.user, { ".belay/config.yaml": readFileSync(join(world.home, "config.yaml")) });
  world.environment.BELAY_HOME = "";
  const { id, worktree } = await world.sh("touch a", "--check", "test -e a");
  expect(worktree).toBe(join(world.user, "belay-worktrees", id));
  await world.belay("rm", id);
  expect(existsSync(worktree)).toBe(false);
});

it.for([
  { limits: { memory: "300MB" }, command: "node -e 'kept = Buffer.alloc(6e8, 1); setInterval(() => {}, 1e3)'" },
  { limits: { processes: 40 }, command: "for n in $(seq 150); do sleep 600 & done; wait" },
  { limits: { disk: "20MB" }, command: "mkdir lib; head -c 200000000 /dev/zero > lib/big; sync lib/big; sleep 600" },
])("stops a run that passes $limits, and says so", async ({ limits, command }) => {
  const world = createShellWorld({ settings: { limits }, files: { ".gitignore": "lib\n" } });
  const error = { code: "resource-limit", hint: expect.stringContaining(`limits.${Object.keys(limits)}`) };
  expect((await world.sh(command)).run).toMatchObject({ state: "failed", error });
  expect(await world.sh("true", "--check", command)).toMatchObject({
    run: { state: "completed", error },
    checks: [{ status: "failed" }],
  });
});
