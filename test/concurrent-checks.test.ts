// Checks meet in the user's home, which all of them see where there is no sandbox.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { Store } from "../src/store/store.ts";
import { currentCards } from "../src/tasks/cards.ts";
import { payloads } from "./support/cli.ts";
import { awaiting, meet } from "./support/rendezvous.ts";
import { commitFiles, until, writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";
import { isRunning, killHard } from "./support/world.ts";

const ONE = meet("$HOME", "one", "two");
const TWO = meet("$HOME", "two", "one");
const FOREVER = awaiting("$HOME", "never");

function withChecks(checks: Record<string, string>, settings?: object) {
  const config = stringify({ maxConcurrentChecks: 2, checks });
  const world = createShellWorld({ files: { ".gitignore": "built\n", ".belay/config.yaml": config }, settings });
  return {
    ...world,
    pidIn: (name: string) => until(() => existsSync(join(world.user, name)) && Number(read(world.user, name))),
    checkouts: () => readdirSync(join(world.home, "worktrees")).filter((name) => name.includes("-trial")),
  };
}

const statuses = ({ checks }) => Object.fromEntries(checks.map(({ name, status }) => [name, status]));

it.for([
  { where: "nothing says otherwise", isShared: true },
  { where: "the user's settings say so", general: 2, isShared: false },
  { where: "the repository overrules the user", general: 2, repository: 1, isShared: true },
  { where: "the user overrules the repository", repository: 2, own: 1, isShared: true },
])("checks share a checkout: $isShared, where $where", async ({ general, repository, own, isShared }) => {
  const checks = { build: "touch built", test: "test -e built" };
  const config = stringify({ maxConcurrentChecks: repository, checks });
  const world = createShellWorld({ files: { ".gitignore": "built\n", ".belay/config.yaml": config } });
  world.configure({ maxConcurrentChecks: general, repositories: { [world.repository]: { maxConcurrentChecks: own } } });
  expect(statuses(await world.sh("true"))).toEqual({ build: "passed", test: isShared ? "passed" : "failed" });
});

describe("checks side by side", () => {
  it("overlap, no more at once than the setting says, and are known afterwards", async () => {
    const world = withChecks({ one: ONE, two: TWO, three: "true" });
    const task = await world.sh("touch a");
    expect(statuses(task)).toEqual({ one: "passed", two: "passed", three: "passed" });
    const kinds = (await world.events(task.id)).map(({ kind }) => kind).filter((kind) => kind.startsWith("check."));
    expect(kinds.slice(0, 3)).toEqual(["check.started", "check.started", "check.finished"]);
    expect(world.checkouts()).toEqual([]);

    await world.belay("send", task.id, "touch b");
    await world.belay("send", task.id, "rm b");
    const results = payloads(await world.events(task.id), "check.finished");
    expect(results.filter(({ reused }) => reused)).toHaveLength(3);
  });

  it("keep their output apart, in the terminal and for the agent", async () => {
    // They take turns to write.
    const chatter = (own: string, other: string) =>
      `rm -f $HOME/${own}[123]; for n in 1 2 3; do echo from-${own}; ${meet("$HOME", `${own}$n`, `${other}$n`)}; done; ! test -e bad`;
    const world = withChecks({ one: chatter("one", "two"), two: chatter("two", "one") });
    const { stdout, stderr } = await world.belay("run", "touch bad");
    const [{ id }] = await world.json("list");
    for (const name of ["one", "two"])
      expect(stdout + stderr).toMatch(new RegExp(`check ${name} exited.*\n(    from-${name}\n){3}`));

    let speaker = "";
    for (const line of (await world.belay("logs", id)).stdout.split("\n")) {
      speaker = /^(?:check |\$ rm -f \$HOME\/)(one|two)/.exec(line)?.[1] ?? speaker;
      if (line.startsWith("from-")) expect(line).toBe(`from-${speaker}`);
    }
    world.onBelay("true");
    await world.belay("send", id, "--failed-checks");
    for (const name of ["one", "two"]) expect(world.lastPrompt()).toContain(`from-${name}\n`.repeat(3));
  });

  it("send a failure back to the agent, whichever ends last, and try only that on the base", async () => {
    const world = withChecks({
      slow: `${awaiting("$HOME", "go")}; echo slow >> $HOME/ran; test -e fixed`,
      quick: "echo quick >> $HOME/ran",
    });
    world.onBelay("touch fixed");
    const { id } = await world.sh("touch a", "--fix", "1", "--detach");
    await until(async () => statuses(await world.show(id)).quick === "passed");
    const store = await Store.open(world.home);
    onTestFinished(() => store.close());
    await until(() => currentCards(store).cards[0].activity?.includes("echo slow"));
    writeFiles(world.user, { go: "" });
    expect(statuses(await world.json("wait", id))).toEqual({ slow: "passed", quick: "passed" });
    expect(read(world.user, "ran").split("\n").slice(0, 3)).toEqual(["quick", "slow", "slow"]);
    expect(payloads(await world.events(id), "base.checked")).toMatchObject([{ name: "slow", failed: true }]);
  });

  it("end what one leaves behind when it ends, and nothing of the other", async () => {
    const world = withChecks({
      leaves: `${ONE}; setsid sleep 600 & echo $! > $HOME/left`,
      stays: `${TWO}; ${awaiting("$HOME", "go")}`,
    });
    const { id } = await world.sh("true", "--detach");
    await until(async () => statuses(await world.show(id)).leaves === "passed");
    expect(isRunning(await world.pidIn("left"))).toBe(false);
    writeFiles(world.user, { go: "" });
    expect(statuses(await world.json("wait", id))).toEqual({ leaves: "passed", stays: "passed" });
  });

  it("each have their own time limit", async () => {
    const world = withChecks({ one: FOREVER, two: FOREVER, three: "true" }, { timeouts: { check: "3s" } });
    expect(statuses(await world.sh("true"))).toEqual({ one: "failed", two: "failed", three: "passed" });
  });

  it("count against the run's limits together", async () => {
    const hog = "for n in $(seq 70); do sleep 600 & done; wait";
    const world = withChecks({ one: hog, two: hog }, { limits: { processes: 100 } });
    const task = await world.sh("true");
    expect({ ...statuses(task), error: task.run.error.code }).toEqual({
      one: "failed",
      two: "failed",
      error: "resource-limit",
    });
  });

  it.for(["stopped", "cut off"])("all fail and leave nothing when they are %s", async (how) => {
    const stay = (name: string) => `echo $$ > $HOME/${name}; ${FOREVER}`;
    const world = withChecks({ one: stay("one"), two: stay("two"), three: "true" });
    const { id } = await world.sh("true", "--detach");
    const pids = [await world.pidIn("one"), await world.pidIn("two")];
    await until(async () => (await world.show(id)).checks.length > 0);
    if (how === "stopped") await world.belay("stop", id);
    else await killHard((await world.show(id)).run.supervisorPid);
    expect(statuses(await world.json("wait", id))).toEqual({ one: "failed", two: "failed", three: "failed" });
    expect({ running: pids.filter(isRunning), checkouts: world.checkouts() }).toEqual({ running: [], checkouts: [] });
  });

  it.for([
    { what: "one changes", second: "grep X a", content: "X\ny\n" },
    { what: "two change the same file", second: "sed -i s/y/Y/ a", content: "X\nY\n" },
  ])("run again on the tree that results when $what", async ({ second, content }) => {
    const world = withChecks({ first: "sed -i s/x/X/ a", second });
    const task = await world.sh("printf 'x\\ny\\n' > a");
    expect(task.checks).toMatchObject(Array(2).fill({ status: "passed", stale: false }));
    expect(read(task.worktree, "a")).toBe(content);
    expect(payloads(await world.events(task.id), "checks.changed-tree")).toMatchObject([{ paths: ["a"], rerun: true }]);
  });

  it("all fail when one keeps changing the tree", async () => {
    const world = withChecks({ restless: "echo more >> a", calm: "true" });
    expect(statuses(await world.sh("true"))).toEqual({ restless: "failed", calm: "failed" });
  });

  it("judge a merge, where one that changes the tree refuses it", async () => {
    const meeting = (own: string, other: string) => `if test -e a -a -e moved; then ${meet("$HOME", own, other)}; fi`;
    const world = withChecks({
      one: meeting("one", "two"),
      two: `${meeting("two", "one")}; if test -e b -a -e moved; then touch more; fi`,
    });
    const [fine, restless] = [await world.sh("touch a"), await world.sh("touch b")];
    commitFiles(world.repository, { moved: "" });
    expect((await world.json("merge", fine.id)).delivery.state).toBe("merged");
    const { code, stdout } = await world.belay("merge", restless.id, "--json");
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining("check two fails or changes files") });
  });
});
