import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { liveRunOf } from "../src/store/runs.ts";
import { Store } from "../src/store/store.ts";
import { createBatchWorld } from "./support/batch-world.ts";
import { until } from "./support/scratch.ts";
import { killHard } from "./support/world.ts";

async function withTasks(prompts: string[], ...flags: string[]) {
  const world = createBatchWorld();
  const ids = (await Promise.all(prompts.map((prompt) => world.sh(prompt, ...flags)))).map(({ id }) => id);
  return { ...world, ids, before: world.checked() };
}

it("checks several tasks once, and lands them in one move that all of them name", async () => {
  const { ids, before, ...world } = await withTasks(["touch a", "touch b; git add b; git commit -qm Bee", "touch c"]);
  const child = await world.sh("ls", "--after", ids[0], "--detach");
  const { code, json } = await world.belay("merge", ...ids, "--json");
  const [, commit, ...later] = world.moves();
  const landing = { tree: world.git("rev-parse", "trunk^{tree}"), checks: ["test"], tasks: ids };
  expect({ code, later }).toEqual({ code: 0, later: [] });
  expect(json).toMatchObject(ids.map((id) => ({ id, phase: "done", delivery: { commit, landing } })));
  expect(world.git("log", "--format=%s", "trunk").split("\n")).toEqual(["Add c", "Bee", "Add a", "Add files"]);
  expect((await world.json("receipt", ids[0])).evidence.delivery.commit).toBe(commit);
  expect((await world.json("wait", child.id)).baseCommit).toBe(commit);
  // The second is the child's own.
  expect(world.checked() - before).toBe(2);
});

it("names the task that fails only in combination and the one that conflicts, and lands the others", async () => {
  const { ids, ...world } = await withTasks(["touch x", "echo 1 > a", "touch y", "echo 2 > a", "touch b"]);
  const { code, json } = await world.belay("merge", ...ids, "--json");
  expect({ code, failures: json.map(({ failure }) => failure?.code) }).toEqual({
    code: 1,
    failures: [undefined, undefined, "evidence-refuses", "merge-conflict", undefined],
  });
  expect(json[2].failure.message).toContain(
    `check test fails or changes files on the merge with trunk, which now has task ${ids[0]}`,
  );
  expect(world.onTrunk()).toEqual(["a", "b", "x"]);
  for (const commit of world.moves())
    expect(world.git("ls-tree", "--name-only", commit).split("\n")).not.toContain("y");
});

it("returns both to their agents, within their rounds", async () => {
  const { ids, ...world } = await withTasks(["touch x; echo 1 > a", "touch y", "echo 2 > a"]);
  world.onBelay("if [ -e y ]; then mv y z; else echo 3 > a; git add a; fi");
  expect((await world.belay("merge", ...ids, "--fix", "1")).code).toBe(0);
  expect({ files: world.onTrunk(), a: world.git("show", "trunk:a") }).toEqual({ files: ["a", "x", "z"], a: "3" });
});

it("queues nothing if the gate refuses one, and removes nothing if an id is unknown", async () => {
  const { ids, ...world } = await withTasks(["touch a", "touch bad"]);
  expect(await world.refusal("merge", ...ids)).toEqual([2, "evidence-refuses"]);
  expect(world.moves()).toHaveLength(1);
  expect(await world.refusal("rm", ...ids, "zzzzzz")).toEqual([2, "unknown-task"]);
  expect(await world.json("rm", ...ids)).toMatchObject(ids.map((id) => ({ id })));
});

it("shows its order, leaves out a task that is stopped, and goes on when its head is killed", async () => {
  const check = 'test -e a -a -e b || exit 0; touch "$HOME/checking"; until test -e "$HOME/go"; do sleep 0.05; done';
  const { ids, ...world } = await withTasks(["touch a", "touch b", "touch c", "touch d"], "--check", check);
  await world.belay("merge", ...ids, "--detach");
  const queue = await until(async () => {
    const merges = await world.json("queue");
    return merges.every(({ state }) => state !== "preparing") && existsSync(join(world.user, "checking")) && merges;
  });
  expect(queue).toMatchObject(ids.map((taskId, at) => ({ taskId, state: at === 0 ? "checking" : "waiting" })));
  await world.belay("stop", ids[2]);
  const store = await Store.open(world.home);
  await killHard(liveRunOf(store, ids[0]).supervisorPid);
  store.close();
  await Promise.all(ids.map((id) => world.belay("wait", id)));
  expect(world.onTrunk()).toEqual(["b", "d"]);
});
