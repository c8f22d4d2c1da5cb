import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git, until, writeFiles } from "./support/scratch.ts";
import { createWorld, isRunning, killHard } from "./support/world.ts";

/** Children that ignore SIGTERM: one plain, one in its own session, and one that also drops its environment. */
const spawning = {
  lingers: true,
  turn: async (agent) => {
    const stubborn = ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log()"];
    const pids = [process.pid];
    for (const options of [{}, { detached: true }, { detached: true, env: {} }]) {
      const child = agent.spawn(process.execPath, stubborn, options);
      await new Promise((resolve) => child.stdout.once("data", resolve));
      pids.push(child.pid);
    }
    agent.write("work.txt", "so far");
    agent.log({ pids });
    if (agent.data === "hang") await agent.hang();
  },
};
const pidsOf = (world) => until(() => world.log().find(({ note }) => note?.pids)?.note.pids);

describe("no process is left", () => {
  it("when the turn ends, and checks run only after that", async () => {
    const world = createWorld(spawning);
    const { id } = await world.detach("--check", `touch ${world.root}/checking`);
    const pids = await pidsOf(world);
    await until(() => existsSync(join(world.root, "checking")));
    expect(pids.filter(isRunning)).toEqual([]);
    expect((await world.belay("wait", id)).code).toBe(0);
  });

  it("when the supervisor is killed: the next command of any kind reaps them, and no other process", async () => {
    const world = createWorld(spawning, { data: "hang" });
    const [victim, other] = [await world.detach(), await world.detach()];
    const notes = await until(() => {
      const found = world.log().filter(({ note }) => note?.pids);
      return found.length === 2 && found;
    });
    await killHard(victim.run.supervisorPid);
    await world.belay("inbox");
    expect(notes.map(({ note }) => note.pids.filter(isRunning).length).sort()).toEqual([0, 4]);
    expect((await world.show(other.id)).run.state).toBe("running");
  });

  it("when the CLI is killed during a probe", async () => {
    const world = createWorld({ lingers: true, methods: { initialize: (agent) => agent.hang() } });
    const running = world.start(["run", "work"]);
    const { pid } = await world.noted("hanging");
    await killHard(running.child.pid);
    await world.belay("list");
    expect(isRunning(pid)).toEqual(false);
    expect(readdirSync(join(world.home, "probes"))).toEqual([]);
  });

  it("when a check leaves one in the background", async () => {
    const world = createWorld();
    expect((await world.run("--check", `sleep 600 & echo $! > ${world.root}/pid`)).code).toBe(0);
    expect(isRunning(Number(readFileSync(join(world.root, "pid"), "utf8")))).toBe(false);
  });
});

describe("after a crash", () => {
  const working = { turn: (agent) => agent.write("work.txt", "so far") ?? agent.hang() };

  it.for(["supervisor", "agent"])(
    "of the %s in mid-turn, a person must look, and nothing is sent again until they retry",
    async (who) => {
      const world = createWorld(working);
      const task = await world.detach();
      const { pid } = await world.noted("hanging");
      await world.json("send", task.id, "queued", "--detach");
      const waiting = world.belay("wait", task.id, "--json");
      await killHard(who === "agent" ? pid : task.run.supervisorPid);
      const { code, json } = await waiting;
      expect(code).toBe(3);
      expect(json).toMatchObject({
        run: { state: "recovery-required", supervisorPid: null },
        changes: [{ path: "work.txt" }],
        unsent: ["queued"],
      });
      expect(world.prompts()).toEqual(["do the work"]);

      world.rescript({});
      expect((await world.belay("retry", task.id)).code).toBe(0);
      expect(world.prompts()).toEqual(["do the work", "do the work", "queued"]);
      expect(world.received("session/prompt")[1].params.prompt[1].text).toContain("An earlier attempt");
    },
  );

  it("of the agent, its last words are given, also when a child holds its output open", async () => {
    const world = createWorld({
      turn: (agent) => {
        agent.spawn("sleep", ["600"], { stdio: "inherit", detached: true });
        console.error("panic: out of cheese");
        process.exit(7);
      },
    });
    const { code, json } = await world.run();
    expect({ code, message: json.run.error.message }).toEqual({
      code: 3,
      message: expect.stringMatching(/exited with code 7.*out of cheese/s),
    });
  });

  it("of the supervisor before the prompt, the run has simply failed", async () => {
    const world = createWorld({ methods: { "session/new": (agent) => agent.hang() } });
    const task = await world.detach();
    await world.noted("hanging");
    await killHard(task.run.supervisorPid);
    expect((await world.show(task.id)).run).toMatchObject({ state: "failed", error: { code: "supervisor-lost" } });
    world.rescript({});
    await world.belay("retry", task.id);
    expect(world.prompts()).toEqual(["do the work"]);
  });

  it("of the supervisor during the checks, the turn stands and no unfinished check passes", async () => {
    const world = createWorld();
    const started = join(world.root, "started");
    const task = await world.detach(
      "--check",
      "true",
      "--check",
      `test -f ${started} || { touch ${started}; sleep 600; }`,
    );
    await until(() => existsSync(started));
    await world.json("send", task.id, "queued", "--detach");
    await killHard(task.run.supervisorPid);
    expect(await world.show(task.id)).toMatchObject({
      run: { state: "completed" },
      // The command that recovered it has an environment of its own, so it starts no agent.
      unsent: ["queued"],
      checks: [{ status: "passed" }, { status: "failed" }],
    });
    expect((await world.belay("check", task.id)).code).toBe(0);
  });

  it("several commands that notice at once end the run once", async () => {
    const world = createWorld(working);
    const task = await world.detach();
    await world.noted("hanging");
    await killHard(task.run.supervisorPid);
    const results = await Promise.all([1, 2, 3, 4].map(() => world.belay("wait", task.id)));
    expect(results.map(({ code }) => code)).toEqual([3, 3, 3, 3]);
    expect((await world.events(task.id)).filter(({ kind }) => kind === "run.ended")).toHaveLength(1);
  });

  it("of the CLI, the run goes on", async () => {
    const world = createWorld({ turn: (agent) => agent.gate("go") });
    const running = world.start(["run", "work", "--check", "true"]);
    await world.noted("at go");
    await killHard(running.child.pid);
    world.openGate("go");
    expect((await world.json("wait", (await world.json("list"))[0].id)).checks).toMatchObject([{ status: "passed" }]);
  });

  it("of the CLI while it makes the worktree, `retry` makes it again", async () => {
    const world = createWorld({}, { files: { ".gitattributes": "slow.txt filter=slow\n", "slow.txt": "content\n" } });
    writeFiles(world.root, {
      filter: `#!/bin/sh\necho $PPID > ${world.root}/git-pid\nwhile [ ! -f ${world.root}/go ]; do sleep 0.05; done\ncat\n`,
    });
    chmodSync(join(world.root, "filter"), 0o755);
    git(world.repository, "config", "filter.slow.smudge", join(world.root, "filter"));
    const running = world.start(["run", "work"]);
    const gitPid = await until(
      () => existsSync(join(world.root, "git-pid")) && Number(readFileSync(join(world.root, "git-pid"), "utf8")),
    );
    await killHard(running.child.pid);
    writeFiles(world.root, { go: "" });
    await until(() => !isRunning(gitPid));

    const [task] = await world.json("list");
    expect(task).toMatchObject({ worktree: null, run: { state: "failed" } });
    expect((await world.belay("retry", task.id)).code).toBe(0);
    expect(git((await world.show(task.id)).worktree, "status", "--short")).toBe("");
  });
});

it("leaves a suspended supervisor alone, as after a laptop's sleep", async () => {
  const world = createWorld({ turn: (agent) => agent.gate("go") });
  const task = await world.detach();
  await world.noted("at go");
  process.kill(task.run.supervisorPid, "SIGSTOP");
  const { state } = (await world.show(task.id)).run;
  process.kill(task.run.supervisorPid, "SIGCONT");
  world.openGate("go");
  expect({ state, code: (await world.belay("wait", task.id)).code }).toEqual({ state: "running", code: 0 });
});
