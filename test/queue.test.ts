import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";
import { killHard } from "./support/world.ts";

const HOLD = "until [ -e go ]; do sleep 0.02; done";

describe("maxConcurrentRuns", () => {
  const limited = (more = {}) => createShellWorld({ settings: { maxConcurrentRuns: 1 }, ...more });

  it("queues the rest, which start in order with no command running", async () => {
    const world = limited();
    const log = join(world.root, "order");
    const first = await world.sh(HOLD, "--detach");
    const others = [await world.sh(`echo 2 >> ${log}`, "--detach"), await world.sh(`echo 3 >> ${log}`, "--detach")];
    expect(others.map(({ run }) => run.state)).toEqual(["queued", "queued"]);
    writeFiles(first.worktree, { go: "" });
    await until(() => existsSync(log) && read(world.root, "order") === "2\n3\n");
    expect((await world.json("wait", others[1].id)).run.state).toBe("completed");
  });

  it("frees the place of a supervisor that died", async () => {
    const world = limited();
    const first = await world.sh(HOLD, "--detach");
    const { id } = await world.sh("echo done", "--detach");
    await killHard(first.run.supervisorPid);
    expect((await world.json("wait", id)).run.reply).toBe("done\n");
  });

  it("keeps a stopped run's prompt for `retry`", async () => {
    const world = limited();
    const first = await world.sh(HOLD, "--detach");
    const { id } = await world.sh("echo later", "--detach");
    expect(await world.json("stop", id)).toMatchObject({ busy: null, unsent: ["echo later"] });
    await world.belay("stop", first.id);
    expect((await world.json("retry", id)).run.reply).toBe("later\n");
  });

  it("does not let a review that was taken out of the queue look like a pass", async () => {
    const world = limited();
    const { id } = await world.sh("touch a");
    await world.sh(HOLD, "--detach");
    const review = world.start(["review", id]);
    await until(() => review.output.stderr.includes("fewer agents"));
    await world.belay("stop", id);
    expect((await review.done).code).toBe(130);
  });

  it("keeps the PATH that a run was queued with", async () => {
    const world = limited();
    const first = await world.sh(HOLD, "--detach");
    const PATH = `/opt/venv/bin:${world.environment.PATH}`;
    const { json } = await world.start(["run", "echo $PATH", "--detach", "--json"], { env: { PATH } }).done;
    await world.belay("stop", first.id);
    expect((await world.json("wait", json.id)).run.reply).toBe(`${PATH}\n`);
  });

  it("never starts a run with another shell's key", async () => {
    const world = limited({ passed: ["ACCOUNT"], env: { ACCOUNT: "work" } });
    const own = (...args: string[]) => world.start([...args, "--json"], { env: { ACCOUNT: "home" } }).done;
    const first = await world.sh(HOLD, "--detach");
    const { id } = (await own("run", "echo $ACCOUNT", "--detach")).json;
    await world.belay("stop", first.id);
    expect(await world.show(id)).toMatchObject({
      run: { state: "queued" },
      warnings: [expect.stringContaining("shell")],
    });
    expect((await own("wait", id)).json.run.reply).toBe("home\n");
  });
});

describe("--after", () => {
  it("starts from the merge of its last parent, and not before", async () => {
    const world = createShellWorld();
    const [a, b] = [await world.sh("echo a > a.txt"), await world.sh("echo b > b.txt")];
    const child = await world.sh("cat a.txt b.txt", "--after", a.id, "--after", b.id, "--detach");
    expect(await world.refusal("rm", a.id)).toEqual([2, "task-awaited"]);
    await world.belay("merge", a.id);
    expect(await world.show(child.id)).toMatchObject({ phase: "backlog", worktree: null, after: [b.id] });
    await world.belay("merge", b.id);
    expect(await world.json("wait", child.id)).toMatchObject({
      run: { reply: "a\nb\n" },
      baseCommit: world.git("rev-parse", "trunk"),
    });
    expect((await world.sh("cat a.txt", "--after", a.id)).run.reply).toBe("a\n");
  });
});

describe("--fix", () => {
  it.for([
    [3, 0, 3],
    [1, 1, 2],
  ])("with a limit of %i exits with %i after %i turns", async ([limit, exit, turns]) => {
    const world = createShellWorld();
    world.onBelay("echo x >> n");
    const check = 'echo "only $(wc -l < n)"; [ $(wc -l < n) = 3 ]';
    const { code } = await world.belay("run", "echo x > n", "--check", check, "--fix", String(limit));
    expect(code).toEqual(exit);
    expect(world.prompts().length).toEqual(turns);
    expect(world.received("session/new").length).toEqual(1);
    expect(world.prompts()[1]).toMatch(/only +1\n/);
  });

  it("is refused without a check", async () => {
    expect(await createShellWorld().refusal("run", "true", "--fix", "1")).toEqual([2, "no-checks"]);
  });
});

describe("several runtimes", () => {
  function withRivals() {
    const world = createShellWorld({ files: { "test/old.sh": "true\n" } });
    const named = (name: string) => ({
      ...world.fake,
      command: "/usr/bin/env",
      args: [`WHO=${name}`, world.fake.command, ...world.fake.args],
    });
    const names = ["idle", "wrong", "cheat", "long", "short"];
    world.configure({ runtimes: Object.fromEntries(names.map((name) => [name, named(name)])) });
    return { world, flags: names.flatMap((name) => ["--runtime", name]) };
  }

  it("are ranked in a race by the evidence, and not by what they claim", async () => {
    const { world, flags } = withRivals();
    const prompt = `case $WHO in idle) echo All tests pass;; wrong) echo 1 > a;; cheat) echo 42 > a; rm test/old.sh;;
      long) seq 42 > a;; short) echo 42 > a;; esac`;
    expect(await world.refusal("race", prompt, ...flags, "--runtime", "missing")).toEqual([2, "unknown-runtime"]);
    expect(await world.json("race", prompt, ...flags, "--dry-run")).toHaveLength(5);
    expect(await world.json("list")).toEqual([]);
    const { code, json } = await world.belay("race", prompt, ...flags, "--check", "grep 42 a", "--json");
    expect([code, ...json.map(({ runtime }) => runtime)]).toEqual([0, "short", "long", "cheat", "wrong", "idle"]);
    expect(json[2].rank).toEqual({
      place: 3,
      reasons: ["1 of 1 checks passed", "test/old.sh is deleted", "2 changed lines"],
    });
    expect(await world.json("conflicts")).toEqual([]);
  });

  it("hand a task on with its files and a summary", async () => {
    const { world } = withRivals();
    const parent = await world.sh("echo half > a; echo I did half", "--runtime", "long", "--check", "false");
    const fork = await world.json("fork", parent.id, "echo $WHO; cat a", "--runtime", "short");
    expect({ runtime: fork.runtime, reply: fork.run.reply }).toEqual({ runtime: "short", reply: "short\nhalf\n" });
    expect(world.lastPrompt()).toMatch(/had asked:\necho half.*added a.*false failed.*verified:\nI did half/s);
    await world.belay("review", fork.id);
    expect(world.lastPrompt()).toContain("echo half > a");
  });
});
