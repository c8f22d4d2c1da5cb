import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { memberOf, statesOf } from "../support/batch-world.ts";
import { git, writeFiles } from "../support/scratch.ts";
import { PASS, read } from "../support/shell-world.ts";
import { codex } from "./support/agents.ts";
import { useCluster } from "./support/cluster.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";
import { requireForges } from "./support/forges/index.ts";
import { createForgeWorld } from "./support/forges/world.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

const IDENTITY = { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" };

function fileOf({ root }: { root: string }, batch: object) {
  writeFiles(root, { "night.yaml": stringify(batch) });
  return join(root, "night.yaml");
}

describe("with real agents", () => {
  requireRealAgents();

  it("has one write and another review, and merges each task after the one before", async () => {
    const write = (shell: string) => [{ shell }, { say: "Written." }];
    const finding = { severity: "major", title: "Not the answer", explanation: "It must be 42." };
    const world = await withAgent(codex, [
      ...write("echo 41 > answer.txt"),
      { say: JSON.stringify({ verdict: "needs-changes", summary: "No.", findings: [finding] }) },
      ...write("echo 42 > answer.txt"),
      { say: JSON.stringify(PASS) },
      ...write("cp answer.txt copy.txt"),
      { say: JSON.stringify(PASS) },
    ]);
    // As Belay comes: what the sandbox confines needs no approval.
    writeFiles(world.home, {
      "config.yaml": stringify({ sandbox: { mode: "required" }, timeouts: { startup: "90s" } }),
    });
    const tasks = [
      { id: "answer", prompt: "write the answer" },
      { id: "copy", prompt: "copy it", after: "answer" },
    ];
    const keys = { runtime: "codex", review: "claude", fix: 1, deliver: "merge", checks: "grep 4 answer.txt" };
    expect(await world.json("batch", fileOf(world, { ...keys, tasks }))).toMatchObject({
      state: "done",
      tasks: [
        { state: "delivered", rounds: 1, review: "passed" },
        { state: "delivered", rounds: 0, review: "passed" },
      ],
    });
    expect(git(world.repository, "show", "trunk:copy.txt")).toBe("42");
  });

  it("lands their tasks in one group", async () => {
    const world = await withAgent(codex, []);
    const ids = [];
    for (const runtime of ["codex", "claude"]) {
      world.model.add({ shell: `touch by-${runtime}` }, { say: "Written." });
      ids.push((await world.json("run", "sign", "--runtime", runtime, "--approvals", "all", "--check", "ls by-*")).id);
    }
    expect(await world.json("merge", ...ids)).toMatchObject(ids.map(() => ({ delivery: { landing: { tasks: ids } } })));
  });
});

describe("in a sandbox", () => {
  requireSandbox();

  it("gives a stacked task its parents' files and history", async () => {
    const world = createConfinedWorld();
    writeFiles(world.user, IDENTITY);
    const tasks = [
      { id: "a", prompt: "echo a > a" },
      { id: "b", prompt: "echo b > b" },
      { id: "c", prompt: "git show HEAD:a HEAD:b > c && git add c && git commit -qm Sea", after: ["a", "b"] },
    ];
    const batch = await world.json("batch", fileOf(world, { checks: "git log --stat", tasks }));
    expect(statesOf(batch)).toEqual({ a: "ready", b: "ready", c: "ready" });
    expect((await world.belay("merge", ...batch.tasks.map(({ taskId }) => taskId))).code).toBe(0);
    expect(read(world.repository, "c")).toBe("a\nb\n");
  });
});

describe("on a worker", () => {
  const createCluster = useCluster();

  it("reviews and merges dependent tasks, and stacks others", async () => {
    const { world, addWorker } = await createCluster();
    writeFiles(world.user, IDENTITY);
    const worker = await addWorker("one", { data: { Review: `agent.say('${JSON.stringify(PASS)}')` } });
    const copy = (from: string, to: string) => `agent.fs.copyFileSync("${from}", "${to}")`;
    const tasks = [
      { id: "a", prompt: 'agent.write("a", "quokka")', deliver: "merge", review: "fake" },
      { id: "b", prompt: copy("a", "b"), after: "a", deliver: "merge" },
      { id: "c", prompt: copy("b", "c"), after: "b" },
      { id: "d", prompt: copy("c", "d"), after: "c", review: "fake" },
    ];
    const batch = await world.json("batch", fileOf(world, { checks: "test -e a", tasks }), "--remote");
    expect(statesOf(batch)).toEqual({ a: "delivered", b: "delivered", c: "ready", d: "ready" });
    const last = await world.show(memberOf(batch, "d").taskId);
    expect(last).toMatchObject({ changes: [{ path: "d" }], review: { verdict: "passed", host: "one" } });
    expect({ d: read(last.worktree, "d"), prompts: worker.machine.prompts().length }).toEqual({
      d: "quokka",
      prompts: 6,
    });
  });
});

describe("on a forge", () => {
  requireForges();

  it("stacks a pull request on its parent's, until that is merged", async () => {
    const { rig, ...world } = await createForgeWorld("gitea");
    const tasks = [
      { id: "a", prompt: "echo a > a" },
      { id: "b", prompt: "cp a b", after: "a" },
    ];
    const batch = await world.json("batch", fileOf(world, { deliver: "pr", checks: "test -e a", tasks }));
    expect(statesOf(batch)).toEqual({ a: "delivered", b: "delivered" });
    const requestOf = async (id: string) =>
      (await rig.requests()).find(({ url }) => url === memberOf(batch, id).pullRequest);
    const parent = await requestOf("a");
    expect([parent.base, (await requestOf("b")).base]).toEqual(["trunk", parent.head.branch]);

    await rig.merge(parent.number, "squash");
    expect((await world.belay("pr", memberOf(batch, "b").taskId)).code).toBe(0);
    const child = await requestOf("b");
    expect(child.base).toBe("trunk");
    await rig.merge(child.number, "squash");
    expect(world.there("trunk", "b")).toBe("a");
  });
});
