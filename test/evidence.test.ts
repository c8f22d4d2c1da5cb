import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "./support/cli.ts";
import { until, writeFiles } from "./support/scratch.ts";
import { createWorld } from "./support/world.ts";

const configure = (world, yaml) => writeFiles(world.repository, { ".belay/config.yaml": yaml });

describe("setup", () => {
  it("finishes before the agent starts, however slow, and runs once", async () => {
    const world = createWorld();
    configure(world, `setup: echo installing; until [ -f ${world.root}/go ]; do sleep 0.05; done`);
    const { id } = await world.detach();
    await until(async () => (await world.belay("logs", id)).stdout.includes("\ninstalling"));
    expect((await world.show(id)).run.state).toEqual("starting");
    expect(world.received("session/new")).toEqual([]);
    writeFiles(world.root, { go: "" });
    await world.belay("send", id, "more");
    expect(world.prompts().length).toEqual(2);
    expect(payloads(await world.events(id), "setup.started").length).toEqual(1);
  });

  it("that fails shows its output and starts no agent, and `retry` runs it again", async () => {
    const world = createWorld();
    configure(world, `setup: echo no registry >&2; test -f ${world.root}/fixed`);
    const { code, stdout } = await world.belay("run", "work");
    expect(code).toEqual(1);
    expect(stdout).toEqual(expect.stringMatching(/setup exited with code 1.*\n +no registry/));
    expect(world.received("session/new")).toEqual([]);
    writeFiles(world.root, { fixed: "" });
    expect((await world.belay("retry", (await world.json("list"))[0].id)).code).toEqual(0);
    expect(world.prompts()).toEqual(["work"]);
  });

  it("is not given the credit for work in a file that it changes too", async () => {
    const world = createWorld({ turn: (agent) => agent.fs.appendFileSync("README.md", "agent\n") });
    configure(world, "setup: echo setup >> README.md");
    const fork = await world.json("fork", (await world.run()).json.id, "--new-session");
    world.rescript({});
    expect((await world.json("send", fork.id, "more")).changes).toEqual([{ path: "README.md", status: "modified" }]);
  });

  it("that fails leaves nothing to follow up, so the first prompt is never skipped", async () => {
    const world = createWorld();
    configure(world, "setup: exit 1");
    expect((await world.json("send", (await world.run()).json.id, "go on")).error.code).toBe("nothing-to-follow");
  });

  it("has its changes shown apart from the agent's", async () => {
    const world = createWorld({
      turn: (agent) => agent.write("both.txt", "agent\n") ?? agent.write("agent.txt", "agent\n"),
    });
    configure(world, "setup: echo setup | tee both.txt setup.txt README.md");
    const { json } = await world.run();
    expect(json.changes).toEqual([
      { path: "agent.txt", status: "added" },
      { path: "both.txt", status: "added" },
    ]);
    expect(json.setupChanges.map(({ path }) => path)).toEqual(["README.md", "setup.txt"]);
    expect((await world.belay("diff", json.id)).stdout).not.toContain("setup");
  });
});

describe("checks", () => {
  it("are stale exactly while the tree differs from the one they saw", async () => {
    const world = createWorld({}, { files: { ".gitignore": "*.log\n" } });
    const { id, worktree } = (await world.run("--check", "test ! -f bad.txt")).json;
    const check = async () => (await world.show(id)).checks[0];
    writeFiles(worktree, { "ignored.log": "" });
    expect(await check()).toMatchObject({ status: "passed", stale: false });
    writeFiles(worktree, { "bad.txt": "" });
    expect((await world.json("list"))[0].checks).toMatchObject([{ status: "passed", stale: true }]);
    rmSync(join(worktree, "bad.txt"));
    expect(await check()).toMatchObject({ status: "passed", stale: false });

    writeFiles(worktree, { "bad.txt": "" });
    expect([(await world.belay("check", id)).code, await check()]).toMatchObject([
      1,
      { status: "failed", stale: false },
    ]);
    expect(world.prompts()).toHaveLength(1);
  });

  it("come from the main checkout as it is now, so the agent cannot change them", async () => {
    const world = createWorld(
      { turn: (agent) => agent.write(".belay/config.yaml", "checks: { test: true }") },
      { files: { ".belay/config.yaml": "checks: { test: false }" } },
    );
    const { id, checks } = (await world.run("--check", "true")).json;
    expect(checks.map(({ status }) => status)).toEqual(["failed", "passed"]);
    configure(world, "checks: { test: exit 0 }");
    expect((await world.json("check", id)).checks).toMatchObject([
      { name: "test", status: "passed" },
      { name: "true", status: "passed" },
    ]);
  });

  it("run again once if they change the tree, and name the files", async () => {
    const world = createWorld();
    const { code, stdout } = await world.belay("run", "work", "--check", "echo formatted > README.md");
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("The checks changed README.md") });
    const [task] = await world.json("list");
    expect(task.checks).toMatchObject([{ status: "passed", stale: false }]);
    expect(payloads(await world.events(task.id), "check.finished")).toHaveLength(2);
  });

  it("fail if they change the tree a second time", async () => {
    const { code, json } = await createWorld().run("--check", "true", "--check", "echo more >> README.md");
    expect({ code, checks: json.checks }).toMatchObject({
      code: 1,
      checks: [{ status: "failed" }, { status: "failed" }],
    });
  });

  it("fail if one passes only on a change that another undoes", async () => {
    const { json } = await createWorld().run("--check", "touch x", "--check", "test -f x", "--check", "rm x");
    expect(json.checks.map(({ status }) => status)).toEqual(["failed", "failed", "failed"]);
  });

  it("fail if the worktree cannot be read, and the completed turn is not sent again", async () => {
    const world = createWorld({
      turn: (agent) =>
        new Promise((resolve) =>
          agent.spawn("sh", ["-c", "rm README.md; mkfifo README.md"]).on("exit", () => resolve()),
        ),
    });
    const { code, json } = await world.run("--check", "true");
    expect({ code, state: json.run.state, status: json.checks[0].status }).toEqual({
      code: 1,
      state: "completed",
      status: "failed",
    });
    expect((await world.json("retry", json.id)).error.code).toBe("nothing-to-retry");
  });

  it("get CI=1 and no input, and fail at their time limit", async () => {
    const world = createWorld();
    expect((await world.run("--check", 'cat && test "$CI" = 1')).code).toBe(0);
    world.configure({ timeouts: { check: "200ms" } });
    const { code, stdout } = await world.belay("run", "work", "--check", "sleep 600");
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining("ran past the limit of 0.2s") });
  });

  it("that are stopped do not pass", async () => {
    const world = createWorld();
    const { id } = await world.detach("--check", `touch ${world.root}/checking; sleep 600`, "--check", "true");
    await until(() => existsSync(join(world.root, "checking")));
    expect((await world.show(id)).checks).toMatchObject([{ status: "running" }, { status: "running" }]);
    expect((await world.json("stop", id)).checks).toMatchObject([{ status: "failed" }, { status: "failed" }]);
  });

  it("keep the start and the end of a very long output", async () => {
    const world = createWorld();
    const { json } = await world.run("--check", "seq 2000000");
    const output = payloads(await world.events(json.id), "check.output")
      .map(({ text }) => text)
      .join("");
    expect(output.slice(0, 4)).toEqual("1\n2\n");
    expect(output.slice(-9)).toEqual("\n2000000\n");
    expect(/\[\d+ characters left out]/.test(output)).toEqual(true);
    expect(output.length).toBeLessThan(1.5 * 1024 * 1024);
  });
});
