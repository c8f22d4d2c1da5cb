import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { CLI } from "../support/cli.ts";
import { connectMcp } from "../support/mcp.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { isRunning } from "../support/world.ts";
import { createConfinedWorld, requireSandbox } from "./support/confined-world.ts";

requireSandbox();

const FINDING = { severity: "major", title: "Off by one", explanation: "## fake: passed", path: "a.txt", line: 1 };

it("takes a confined task through its checks, a review and a follow-up, also where the user's own are not confined", async () => {
  const script = {
    turn: async (agent, prompt) => {
      if (`${prompt}${agent.briefing}`.includes("This turn is read-only")) await agent.say(JSON.stringify(agent.data));
      else agent.write("a.txt", prompt.includes("Off by one") ? "43\n" : "42\n");
    },
  };
  const data = { verdict: "needs-changes", summary: "Nearly.", findings: [FINDING] };
  const world = createConfinedWorld({ script, data, sandbox: { mode: "off" } });
  writeFiles(world.repository, { "notes.md": "quince" });
  const { call, finish } = await connectMcp(world);
  const first = await finish("run_task", { prompt: "work", checks: ["grep 43 a.txt"], attachments: ["notes.md"] });
  expect(first).toMatchObject({
    waitEnded: "idle",
    run: { state: "completed", confined: true },
    changes: [{ path: "a.txt" }],
    checks: [{ status: "failed" }],
  });
  const [sent] = world.received("session/prompt");
  expect(JSON.stringify(sent.params.prompt)).toMatch(/notes\.md/);

  const task = first.id;
  expect((await finish("review_task", { task })).review.verdict).toBe("needs-changes");
  expect(await call("get_evidence", { task, part: "review" })).toMatchObject({
    source: expect.stringContaining("unverified"),
    text: expect.stringContaining("1. major: Off by one (a.txt:1)\n> ## fake: passed"),
  });
  expect((await finish("send_to_task", { task, findings: "all" })).checks).toMatchObject([{ status: "passed" }]);
  expect((await call("get_diff", { task })).patch).toContain("+43");
  writeFiles(first.worktree, { "b.txt": "mine" });
  expect((await finish("check_task", { task })).checks).toMatchObject([{ status: "passed", stale: false }]);
});

it("returns early for a request that a person must decide, and leaves the run going when its client leaves", async () => {
  const script = { turn: async (agent) => void (await agent.say(await agent.ask({ kind: "edit", title: "Edit" }))) };
  const world = createConfinedWorld({ script, settings: { approvals: "ask" } });
  const { client, transport, finish } = await connectMcp(world);
  const { id: task, waitEnded, requests, next } = await finish("run_task", { prompt: "work" });
  expect({ waitEnded, requests }).toMatchObject({ waitEnded: "needs-person", requests: [{ title: "Edit" }] });
  expect(next[0]).toContain("`belay inbox`");
  const { pid } = transport;
  await client.close();
  await until(() => !isRunning(pid));

  const { call } = await connectMcp(world);
  let decided: Promise<unknown> | undefined;
  const onprogress = () => {
    decided ??= world.belay("approve", requests[0].id);
  };
  expect(await call("wait_for_task", { task, waitForPerson: true }, { onprogress })).toMatchObject({
    waitEnded: "idle",
    run: { state: "completed", reply: "yes" },
  });
  await decided;
});

it.for(["it gets a signal", "its output is closed"])("hands a run to its supervisor although %s", async (how) => {
  const world = createConfinedWorld();
  const { root, home, environment, repository } = world;
  // Git holds the server up once the task is stored, while it makes the worktree.
  const pause = `[ -d ${home}/tasks ] && touch ${root}/paused && while [ -e ${root}/hold ]; do sleep 0.05; done`;
  writeFiles(root, { hold: "", "bin/git": `#!/bin/sh\n${pause}\nPATH=${environment.PATH} exec git "$@"\n` });
  chmodSync(join(root, "bin/git"), 0o755);
  const env = { ...environment, PATH: `${root}/bin:${environment.PATH}` };
  const server = spawn(process.execPath, [CLI, "mcp"], { cwd: repository, env, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(server, "exit");
  onTestFinished(() => void server.kill("SIGKILL"));
  const send = (message: object) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({ id: 1, method: "tools/call", params: { name: "run_task", arguments: { prompt: "touch a" } } });
  await until(() => existsSync(join(root, "paused")));
  expect(await world.json("list")).toMatchObject([{ busy: "edit", run: { supervisorPid: null } }]);

  if (how === "it gets a signal") server.kill("SIGTERM");
  else {
    server.stdout.destroy();
    send({ id: 2, method: "ping" });
  }
  rmSync(join(root, "hold"));
  expect(await exited).toEqual([0, null]);
  const [{ id }] = await world.json("list");
  expect(await world.json("wait", id)).toMatchObject({
    run: { state: "completed", error: null },
    changes: [{ path: "a" }],
  });
});

it("has a plan wait for a person, and then builds it", async () => {
  const script = {
    turn: async (agent) =>
      agent.briefing.includes("Do not do the work yet") ? void (await agent.say("1. Write")) : agent.write("a", ""),
  };
  const world = createConfinedWorld({ script });
  const { call, finish } = await connectMcp(world);
  const planned = await finish("run_task", { prompt: "work", plan: true });
  expect(planned).toMatchObject({ waitEnded: "needs-person", changes: [] });
  await world.belay("approve", planned.requests[0].id);
  expect(await call("wait_for_task", { task: planned.id })).toMatchObject({
    waitEnded: "idle",
    changes: [{ path: "a" }],
  });
});

it("delivers only while the settings allow it, and only through the gate", async () => {
  const world = createConfinedWorld({ files: { ".belay/config.yaml": "checks: { test: test ! -e bad }" } });
  writeFiles(world.user, { ".gitconfig": "[user]\nname = Me\nemail = me@example.com\n" });
  const { call, refusal, finish } = await connectMcp(world);
  expect((await refusal("run_task", { prompt: "touch a", deliver: "merge" })).code).toBe("forbidden");
  const { id: task } = await finish("run_task", { prompt: "touch a bad" });
  expect((await refusal("deliver_task", { task, how: "merge" })).code).toBe("forbidden");
  world.configure({ mcp: { deliver: true } });
  expect((await refusal("deliver_task", { task, how: "merge" })).code).toBe("evidence-refuses");
  const { tree, next } = await finish("send_to_task", { task, prompt: "rm bad" });
  expect(next).toContain(`Call deliver_task with {"task":"${task}","how":"merge"}.`);
  world.configure();
  expect((await call("get_task", { task })).next).toContain(`For the user: \`belay merge ${task}\`.`);
  world.configure({ mcp: { deliver: true } });
  expect((await finish("deliver_task", { task, how: "merge", tree })).phase).toBe("done");
  expect(existsSync(join(world.repository, "a"))).toBe(true);
});

it("starts a batch, waits for it, and stops another", async () => {
  const { call, refusal } = await connectMcp(createConfinedWorld());
  const circle = [{ id: "a", prompt: "true", after: ["a"] }];
  expect((await refusal("start_batch", { tasks: circle })).message).toContain("cycle");
  const tasks = [
    { id: "first", prompt: "touch a # and no more" },
    { id: "second", prompt: "cp a b", after: ["first"], checks: ["test -e b"] },
  ];
  const { id: batch } = await call("start_batch", { tasks, fix: 1, checks: ["test -e a"] });
  expect(await call("get_batch", { batch, waitSeconds: 50 })).toMatchObject({
    waitEnded: "idle",
    state: "done",
    progress: "2 ready",
  });
  const slow = await call("start_batch", { tasks: [{ id: "slow", prompt: "sleep 100" }] });
  expect((await call("get_batch", { batch: slow.id })).state).toBe("running");
  expect((await call("stop_batch", { batch: slow.id })).state).toBe("stopped");
});
