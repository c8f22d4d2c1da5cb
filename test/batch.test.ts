import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { Store } from "../src/store/store.ts";
import { createBatchWorld, memberOf, statesOf } from "./support/batch-world.ts";
import { until, writeFiles } from "./support/scratch.ts";
import { PASS, read } from "./support/shell-world.ts";
import { killHard } from "./support/world.ts";

const waitFor = (name: string) => `touch "$HOME/at-${name}"; until test -e "$HOME/${name}"; do sleep 0.05; done`;

it("lands a graph, holds only what depends on a task that needs a person, and goes on once they have helped", async () => {
  const world = createBatchWorld();
  world.configure({ notify: { command: ["sh", "-c", `cat >> ${world.root}/told`] } });
  const told = () =>
    existsSync(join(world.root, "told"))
      ? read(world.root, "told")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  const tasks = [
    { id: "both", prompt: "cat a b > both", after: ["a", "B"] },
    { id: "a", prompt: "echo a > a" },
    { id: "b", prompt: "echo b > b" },
    { id: "broken", prompt: "touch bad" },
    { id: "held", prompt: "cp good held", after: "broken" },
  ];
  const { code, json: first } = await world.batch({ title: "Night", deliver: "merge", tasks });
  expect({ code, state: first.state, tasks: statesOf(first) }).toEqual({
    code: 1,
    state: "needs-you",
    tasks: { both: "delivered", a: "delivered", b: "delivered", broken: "needs-you", held: "waiting" },
  });
  expect(first.tasks.map(({ reason }) => reason)).toEqual([
    null,
    null,
    null,
    "Failed checks: test.",
    "It is held up by broken.",
  ]);
  expect(world.git("show", "trunk:both")).toBe("a\nb");
  await until(() => told()[0] && world.processes().length === 0);
  expect(told()).toMatchObject([
    { event: "needs-you", batch: first.id, text: expect.stringContaining("3 delivered, 1 for you") },
  ]);
  expect((await world.belay("batches", first.id)).stdout).toContain(
    `belay send ${memberOf(first, "broken").taskId} --failed-checks`,
  );

  await world.belay("send", memberOf(first, "broken").taskId, "mv bad good");
  expect((await world.belay("batches", first.id, "--wait")).code).toBe(0);
  await world.belay("rm", memberOf(first, "a").taskId);
  const added = await world.batch(
    { deliver: "merge", tasks: [{ id: "last", prompt: "cp held last", after: ["held", "a"] }] },
    "--add",
    first.id,
  );
  expect({ code: added.code, id: added.json.id, tasks: added.json.tasks.length }).toEqual({
    code: 0,
    id: first.id,
    tasks: 6,
  });
  expect(world.onTrunk()).toEqual(["a", "b", "both", "good", "held", "last"]);
});

it("stacks a task on its parent's files although a full disk kept the parent's last run from noting them", async () => {
  const world = createBatchWorld();
  const { json: batch } = await world.batch({ tasks: [{ id: "a", prompt: "echo a > a" }] });
  const store = await Store.open(world.home);
  store.run("UPDATE runs SET checkpoint = NULL");
  store.close();
  const { json: grown } = await world.batch(
    { tasks: [{ id: "b", prompt: "cp a b", after: ["a"] }] },
    "--add",
    batch.id,
  );
  expect((await world.show(memberOf(grown, "b").taskId)).changes).toEqual([{ path: "b", status: "added" }]);
});

it("stacks a task on its parents' work when nothing is delivered, and merges it only after them", async () => {
  const world = createBatchWorld();
  const tasks = [
    { id: "a", prompt: "echo a > a" },
    { id: "b", prompt: "echo b > b" },
    { id: "c", prompt: "cat a b > c; echo changed > a", after: ["a", "b"] },
    { id: "rival", prompt: "echo other > a" },
    { id: "torn", prompt: "touch torn", after: ["a", "rival"] },
  ];
  const { json: batch } = await world.batch({ tasks });
  expect(statesOf(batch)).toEqual({ a: "ready", b: "ready", c: "ready", rival: "ready", torn: "needs-you" });
  expect(memberOf(batch, "torn").reason).toMatch(/rival conflicts .* in a\./);
  const [a, b, c, rival] = batch.tasks.map(({ taskId }) => taskId);
  expect((await world.show(c)).changes).toEqual([
    { path: "a", status: "modified" },
    { path: "c", status: "added" },
  ]);
  expect(world.moves()).toHaveLength(1);
  expect((await world.json("merge", c)).error.message).toContain(`it builds on task ${a}, which is not merged`);

  await world.belay("send", rival, "mv a other");
  const { worktree } = await world.show(rival);
  await world.when(batch.id, ({ state }) => state === "done");
  writeFiles(worktree, { edited: "" });
  expect(memberOf(await world.json("batches", batch.id), "rival")).toMatchObject({ state: "needs-you", checks: [] });
  expect((await world.belay("merge", a, b, c)).code).toBe(0);
  expect({ a: world.git("show", "trunk:a"), log: world.git("log", "--format=%an", "trunk") }).toEqual({
    a: "changed",
    log: "Me\nMe\nMe\nTest",
  });
});

it("can be stopped and resumed", async () => {
  const world = createBatchWorld({ settings: { maxConcurrentRuns: 1 } });
  const tasks = [
    { id: "a", prompt: `${waitFor("go")}; touch a` },
    { id: "b", prompt: "touch b" },
  ];
  const { id } = (await world.batch({ deliver: "merge", tasks }, "--detach")).json;
  await until(() => existsSync(join(world.user, "at-go")));
  const stopped = await world.json("batches", id, "--stop");
  expect({ state: stopped.state, tasks: statesOf(stopped) }).toEqual({
    state: "stopped",
    tasks: { a: "needs-you", b: "waiting" },
  });
  await until(() => world.processes().length === 0);
  writeFiles(world.user, { go: "" });
  expect((await world.belay("batches", id, "--resume", "--wait")).code).toBe(0);
  expect(world.onTrunk()).toEqual(["a", "b"]);
});

it("survives the death of all its processes, and names the variables that it then needs", async () => {
  const world = createBatchWorld({
    env: { MY_KEY: "first-key-0123" },
    passed: ["MY_KEY"],
    settings: { maxConcurrentRuns: 1 },
  });
  const tasks = [
    { id: "a", prompt: "touch a", checks: [waitFor("go")] },
    { id: "b", prompt: "touch b" },
  ];
  const { id } = (await world.batch({ deliver: "merge", tasks }, "--detach")).json;
  await until(() => existsSync(join(world.user, "at-go")));
  for (const pid of world.processes()) process.kill(pid, "SIGSTOP");
  for (const pid of world.processes()) await killHard(pid);
  writeFiles(world.user, { go: "" });
  const other = (await world.start(["batches", id, "--json"], { env: { MY_KEY: "other-key-0123" } }).done).json;
  const needs = { state: "needs-you", reason: expect.stringContaining("MY_KEY") };
  expect(other).toMatchObject({ state: "needs-you", tasks: [needs, needs] });
  expect((await world.belay("batches", id, "--wait")).code).toBe(0);
  expect(world.prompts()).toEqual(["touch a", "touch b"]);
});

describe("with an agent that reports its use", () => {
  const script = {
    turn: async (agent, prompt) => {
      const { existsSync, writeFileSync } = agent.fs;
      const isSpare = process.argv.includes("spare");
      if (!isSpare && existsSync(`${process.env.HOME}/limited`)) agent.fail(-32603, "You've hit your usage limit.");
      writeFileSync(prompt, isSpare ? "spare" : "");
      agent.update({ sessionUpdate: "usage_update", used: 1, size: 10, cost: { amount: 2, currency: "USD" } });
    },
  };
  function setUp(settings = {}) {
    const world = createBatchWorld();
    world.rescript(script);
    const runtimes = { fake: world.fake, spare: { ...world.fake, args: [...world.fake.args, "spare"] } };
    world.configure({ runtimes, maxConcurrentRuns: 1, ...settings });
    return world;
  }

  it("stops at its budget, and goes on with a larger one", async () => {
    const world = setUp();
    const tasks = ["a", "b", "c"].map((id) => ({ id, prompt: id }));
    const { code, json } = await world.batch({ deliver: "merge", budget: { cost: 3 }, tasks });
    expect({ code, reason: json.reason, prompts: world.prompts() }).toEqual({
      code: 1,
      reason: "Its budget is spent.",
      prompts: ["a", "b"],
    });
    await until(() => world.processes().length === 0);
    expect(await world.refusal("batches", json.id, "--resume")).toEqual([2, "over-budget"]);
    expect((await world.belay("batches", json.id, "--resume", "--max-cost", "20", "--wait")).code).toBe(0);
    expect(world.onTrunk()).toEqual(["a", "b", "c"]);
  });

  it("waits out a usage limit while other runtimes work, and hands over only where the file says so", async () => {
    const world = setUp({ timeouts: { poll: "1m" } });
    writeFiles(world.user, { limited: "" });
    const tasks = [
      { id: "a", prompt: "a" },
      { id: "b", prompt: "b" },
      { id: "c", prompt: "c", fallback: "spare" },
      { id: "d", prompt: "d", runtime: "spare", after: "c" },
    ];
    const { id } = (await world.batch({ deliver: "merge", tasks }, "--detach")).json;
    const paused = await world.when(id, (batch) => statesOf(batch).d === "delivered");
    expect(paused).toMatchObject({
      state: "running",
      tasks: [
        { state: "waiting", reason: expect.stringContaining("tries again at") },
        { state: "waiting", reason: "Its runtime is at a usage limit." },
        { state: "delivered", runtime: "spare" },
        {},
      ],
    });
    expect(world.prompts()).toEqual(["a", "c", "c", "d"]);
    rmSync(join(world.user, "limited"));
    expect((await world.belay("batches", id, "--resume", "--wait")).code).toBe(0);
    expect(world.git("show", "trunk:a")).toBe("");
  });

  it("tries again after growing pauses", async () => {
    const world = setUp({ timeouts: { poll: "20ms" } });
    writeFiles(world.user, { limited: "" });
    const running = world.belay("run", "a", "--deliver", "merge", "--json");
    await until(() => world.prompts().length === 3);
    rmSync(join(world.user, "limited"));
    expect((await running).json.phase).toBe("done");
  });
});

it.each([
  [
    "tasks:\n  - { id: a, prompt: p, after: [b] }\n  - { id: b, prompt: p, after: [a] }",
    ":2: tasks.0.after makes a cycle: a after b after a",
  ],
  ["tasks:\n  - id: a\n    prompt: p\n    after:\n      - nobody", ':5: tasks.0.after.0 names "nobody"'],
  ["tasks:\n  - { id: a, prompt: p }\n  - { id: A, prompt: p }", ":3: tasks.1.id"],
  ["tasks:\n  - id: a\n    promt: p", ':3: unknown key "promt". Did you mean "prompt"?'],
  ["tasks:\n  - id: a\n    issue: #412", ":2: tasks.0 needs a prompt or an issue"],
  ["title: T\nreview: nobody\ntasks: [{ id: a, prompt: p }]", ':2: There is no runtime "nobody"'],
  ["tasks:\n  - { id: a, prompt: p }\n  - id: b\n    prompt: p\n    runtime: grok", ":5: Grok"],
  [
    "tasks:\n  - { id: a, prompt: p }\n  - { id: b, prompt: p, after: a, deliver: merge }",
    ":3: tasks.1.after.0 names a, which is not merged",
  ],
  ["", ":1: tasks is missing"],
])("refuses %j before anything starts", async (text, words) => {
  const world = createBatchWorld();
  const { code, json } = await world.batch(text);
  expect({ code, message: json.error.message }).toEqual({
    code: 2,
    message: expect.stringContaining(`night.yaml${words}`),
  });
  expect([await world.json("list"), await world.json("batches")]).toEqual([[], []]);
});

it("has an agent draft a batch, which says nothing of what is run or delivered", async () => {
  const world = createBatchWorld();
  const tasks = [
    { id: "the schema", prompt: "touch a", checks: ["evil"] },
    { id: "api", prompt: "cp a b", after: ["the schema"] },
  ];
  world.answer({ title: "Invoices", deliver: "merge", tasks });
  const out = join(world.root, "draft.yaml");
  const draft = {
    title: "Invoices",
    tasks: [
      { id: "the-schema", prompt: "touch a" },
      { id: "api", prompt: "cp a b", after: ["the-schema"] },
    ],
  };
  expect(await world.json("split", "Bill people", "--out", out)).toEqual(draft);
  expect(parse(read(world.root, "draft.yaml"))).toEqual(draft);
  expect(await world.refusal("split", "Again", "--out", out)).toEqual([2, "bad-file"]);
  expect((await world.belay("batch", out)).code).toBe(0);
});

it("takes no stopped task for ready, and goes on past one that rightly changed nothing", async () => {
  const world = createBatchWorld({ settings: { maxConcurrentRuns: 1 } });
  world.answer(PASS);
  const tasks = [
    { id: "reviewed", prompt: "touch a", review: "fake" },
    { id: "nothing", prompt: waitFor("go"), deliver: "merge" },
    { id: "next", prompt: "touch b", deliver: "merge", after: "nothing" },
  ];
  const { id, tasks: members } = (await world.batch({ tasks }, "--detach")).json;
  await until(
    async () => existsSync(join(world.user, "at-go")) && (await world.show(members[0].taskId)).busy === "review",
  );
  await world.belay("stop", members[0].taskId);
  writeFiles(world.user, { go: "" });
  expect(statesOf(await world.json("batches", id, "--wait"))).toEqual({
    reviewed: "needs-you",
    nothing: "needs-you",
    next: "waiting",
  });
  await world.belay("accept", members[1].taskId);
  expect(await world.json("batches", id, "--resume", "--wait")).toMatchObject({
    state: "done",
    tasks: [{ review: "passed" }, {}, {}],
  });
  expect(world.onTrunk()).toEqual(["b"]);
});
