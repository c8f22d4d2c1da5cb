import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { openDatabase } from "./support/sqlite.mjs";
import { createWorld } from "./support/world.ts";

it("runs the demo to a passing check that failed before, with no account and no change to the user's home", async () => {
  const world = createWorld();
  const demo = (...flags) => world.start(["demo", "--json", ...flags], { env: { TMPDIR: world.user } }).done;
  const { code, json } = await demo();
  expect({ code, checks: json.checks, changes: json.changes }).toEqual({
    code: 0,
    checks: [{ name: "test", status: "passed", stale: false }],
    changes: [{ path: "dates.mjs", status: "modified" }],
  });
  expect(json.run.reply).toContain("I am a scripted agent");
  expect((await demo("--approvals", "deny")).json.checks).toMatchObject([{ status: "failed" }]);
  expect(await world.json("list")).toEqual([]);
});

it("writes settings with `init` that `run` then uses, and never overwrites them", async () => {
  const world = createWorld({}, { files: { Makefile: "test:\n\ttrue\n" } });
  expect((await world.json("init")).checks).toEqual({ test: "make test" });
  const written = readFileSync(join(world.repository, ".belay/config.yaml"), "utf8");
  expect((await world.run("--dry-run")).json.settings.checks).toEqual([{ name: "test", command: "make test" }]);
  expect(await world.json("init")).toMatchObject({ written: false, checks: { test: "make test" }, repositories: {} });
  expect(readFileSync(join(world.repository, ".belay/config.yaml"), "utf8")).toBe(written);
});

it("proposes what a project needs from outside its sandbox, and grants none of it", async () => {
  const world = createWorld(
    {},
    {
      files: {
        "package.json": "{}",
        ".npmrc": `@shop:registry=https://npm.shop.test/\r\n//npm.shop.test/:_authToken=\${NPM_TOKEN}\r\n; x=\${OLD}`,
        ".env.example": "DATABASE_URL=postgres://shop:made-up@localhost/shop\nAPP_URL=http://localhost:3000\n",
        "compose.yaml": `services:
          app: { build: ., ports: ["3000:3000"] }
          cache: { image: redis, ports: ["127.0.0.1:6380:6379", { target: 1, published: 8025 }] }`,
        "docker-compose.yml": "services: [broken",
      },
    },
  );
  const allowHosts = ["localhost:5432", "localhost:6380", "localhost:8025", "npm.shop.test:443"];
  const { repositories } = await world.json("init");
  expect(repositories).toEqual({ [world.repository]: { sandbox: { allowHosts }, env: ["DATABASE_URL", "NPM_TOKEN"] } });
  expect((await world.run("--dry-run")).json.settings.allowHosts).toEqual([]);
  expect((await world.belay("init")).stdout).toContain("- localhost:5432");

  world.configure({ repositories });
  expect((await world.json("init")).repositories).toEqual({});
});

it("refuses bad usage with exit code 2, as JSON when asked", async () => {
  const world = createWorld();
  expect(await world.belay("lsit")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("Did you mean list?"),
  });
  expect((await world.json("show")).error).toMatchObject({
    code: "usage",
    hint: expect.stringContaining("belay list"),
  });
  expect((await world.belay()).code).toEqual(2);
  expect((await world.belay("--help")).code).toEqual(0);
});

it("finds a task by a unique prefix, and takes no pattern for one", async () => {
  const world = createWorld();
  const { id } = (await world.run()).json;
  expect((await world.show(id.slice(0, 2).toUpperCase())).id).toBe(id);
  for (const reference of ["", "%", "*", "' OR 1=1 --"])
    expect((await world.json("show", reference)).error.code).toBe("unknown-task");
});

it("follows the journal with `logs -f` until the task is idle", async () => {
  const world = createWorld({
    turn: (agent) =>
      agent
        .say("before\n")
        .then(() => agent.gate("go"))
        .then(() => void agent.say("after")),
  });
  const following = world.start(["logs", "-f", (await world.detach()).id]);
  await expect.poll(() => following.output.stdout, { timeout: 60_000 }).toContain("before");
  world.openGate("go");
  expect(await following.done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^> do the work\nbefore\nafter\nrun \w+ completed\n$/),
  });
});

it.for([
  ["preview", "abc", "--model", "m"],
  ["pr", "abc", "--watch", "--detach"],
  ["discussions", "--stop"],
  ["designs", "--restore", "1"],
  ["designs", "abc", "--restore", "1", "--export", "out"],
])("refuses a flag that would do nothing: %s", async (args) => {
  expect((await createWorld().json(...args)).error).toMatchObject({
    code: "usage",
    message: expect.stringMatching(/^--/),
  });
});

it("exits with 3 when the agents of a race or a discussion die, and refuses a prefix of several tasks", async () => {
  const world = createWorld({ turn: () => process.exit(1) });
  const race = await world.belay("race", "work", "--runtime", "fake", "--runtime", "fake");
  expect(race.code).toEqual(3);
  expect((await world.belay("discuss", "why?")).code).toEqual(3);

  const db = openDatabase(world.home);
  db.exec("PRAGMA foreign_keys = OFF; UPDATE tasks SET id = iif(kind = 'task', 'ab', 'ab1') || position");
  db.close();
  expect({ code: (await world.json("show", "ab")).error.code, id: (await world.json("show", "ab1")).id }).toEqual({
    code: "ambiguous-task",
    id: "ab1",
  });
});
