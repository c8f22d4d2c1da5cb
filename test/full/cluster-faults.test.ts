import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startTemporal } from "../../scripts/temporal.mjs";
import { processes } from "../../src/process/table.ts";
import { startBoard } from "../support/board.ts";
import { payloads } from "../support/cli.ts";
import { until } from "../support/scratch.ts";
import { isRunning, killHard } from "../support/world.ts";
import { useCluster } from "./support/cluster.ts";

const createCluster = useCluster();
const paths = ({ changes }) => changes.map(({ path }) => path);

/** The agent's process, and the supervisor that started it. */
async function hanging({ machine }) {
  const { pid } = await machine.noted("hanging");
  return { agent: pid, supervisor: processes.get(pid).parent };
}

it("loses and doubles nothing while every third answer is lost, and while the board restarts", async () => {
  const { world, board, detach, addWorker } = await createCluster();
  const { machine, setLink } = await addWorker("one");
  await setLink("lossy");
  const form = {
    mode: "form",
    message: "Name?",
    requestedSchema: { type: "object", properties: { name: { type: "string" } } },
  };
  const { id } = await detach(
    `
    for (let n = 0; n < 3; n++) agent.say(await agent.ask({ title: "Step " + n, kind: "execute" }) + " ");
    agent.say((await agent.request("elicitation/create", ${JSON.stringify(form)})).result.content.name + " ");
    await agent.gate("restart");
    for (let n = 0; n < 200; n++) await agent.update({ sessionUpdate: "tool_call", toolCallId: "t" + n, title: "" + n });
    agent.write("a", "");
    agent.log("done");`,
    "--check",
    "test -e a",
  );
  for (const decision of ["approve", "reject", "approve"])
    await world.belay(decision, (await world.pendingRequest()).id);
  await world.belay("answer", (await world.pendingRequest()).id, "Ada");
  await machine.noted("at restart");
  await board.kill();
  machine.openGate("restart");
  await machine.noted("done");
  expect((await world.show(id)).waiting).toContain("start `belay board`");
  await startBoard(world, board.port);

  const task = await world.json("wait", id);
  expect(task.run.state).toEqual("completed");
  expect(task.run.reply).toEqual("yes no yes Ada ");
  expect(task.checks[0].status).toEqual("passed");
  expect(paths(task)).toEqual(["a"]);
  const titles = payloads(await world.events(id), "tool.started").map(({ title }) => title);
  expect(titles).toEqual(Array.from({ length: 200 }, (_, n) => String(n)));
  expect(machine.prompts().length).toEqual(1);
  expect(machine.log().filter(({ result }) => result).length).toEqual(4);
});

it("fences a worker that is cut off past its lease, and takes up its edits with the next turn there", async () => {
  const { world, detach, addWorker } = await createCluster({ lease: "6s" });
  const worker = await addWorker("one");
  const { id } = await detach(
    'agent.write("early", ""); await agent.gate("cut"); await agent.say("late words"); agent.write("late", ""); await agent.hang()',
  );
  await worker.machine.noted("at cut");
  await worker.setLink("down");
  worker.machine.openGate("cut");
  const { agent, supervisor } = await hanging(worker);
  const lost = await world.belay("wait", id, "--json");
  expect(lost.code).toEqual(3);
  expect(lost.json.run.state).toEqual("recovery-required");
  expect(lost.json.run.error.code).toEqual("worker-lost");
  const refusal = await world.belay("send", id, ";", "--json");
  expect(refusal.code).toEqual(2);
  expect(refusal.json.error.code).toEqual("worker-gone");
  const journal = await world.events(id);

  await worker.setLink("up");
  await until(() => !isRunning(agent) && !isRunning(supervisor));
  expect(await world.events(id)).toEqual(journal);
  expect(paths(await world.show(id))).toEqual([]);
  await until(async () => (await world.json("workers")).workers[0].state === "online");
  expect(paths(await world.json("send", id, 'agent.write("next", "")'))).toEqual(["early", "late", "next"]);
  expect(worker.machine.prompts()).toHaveLength(2);
});

it("brings the files back when a supervisor dies, and when its whole machine does and comes back", async () => {
  const { world, detach, addWorker } = await createCluster();
  const worker = await addWorker("one");
  const { id } = await detach('agent.write("a", ""); await agent.hang()');
  const first = await hanging(worker);
  await killHard(first.supervisor);
  const task = await world.json("wait", id);
  expect(task.run.state).toEqual("recovery-required");
  expect(task.run.error.code).toEqual("supervisor-lost");
  expect(paths(task)).toEqual(["a"]);
  expect(isRunning(first.agent)).toEqual(false);

  await world.belay("send", id, 'agent.write("b", ""); await agent.gate("never")', "--detach");
  await world.belay("send", id, "agent.say('held')", "--detach");
  const { pid } = await worker.machine.noted("at never");
  const supervisor = processes.get(pid).parent;
  worker.child.kill("SIGSTOP");
  await killHard(supervisor);
  await worker.kill();
  await addWorker("one", worker);
  const again = await world.json("wait", id);
  expect(again.run.state).toEqual("recovery-required");
  expect(paths(again)).toEqual(["a", "b"]);
  expect(again.unsent).toEqual(["agent.say('held')"]);
  expect(isRunning(pid)).toEqual(false);
  expect(worker.machine.prompts()).toHaveLength(2);
});

it("starts no turn over edits that the worker could not save, and takes them up once it can", async () => {
  const { world, detach, addWorker } = await createCluster();
  const { machine } = await addWorker("one");
  const { id } = await detach('agent.write("a", ""); await agent.gate("written")');
  await machine.noted("at written");
  const refs = readdirSync(machine.home, { recursive: true }).find((path) => path.endsWith(".git/refs/belay"));
  const obstacle = join(machine.home, refs, "unreturned");
  writeFileSync(obstacle, "");
  machine.openGate("written");
  expect((await world.json("wait", id)).run).toMatchObject({ state: "completed", error: { code: "git-failed" } });

  const refused = await world.json("send", id, 'agent.write("b", "")');
  expect(refused.run.state).toEqual("failed");
  expect(refused.run.error.code).toEqual("edits-not-kept");
  expect(machine.prompts().length).toEqual(1);
  rmSync(obstacle);
  expect(paths(await world.json("retry", id))).toEqual(["a", "b"]);
});

it("ends the runs of a revoked token, and fails a follow-up that waited for that worker", async () => {
  const { world, run, detach, addWorker } = await createCluster();
  const worker = await addWorker("one", { flags: ["--concurrency", "1"] });
  const idle = (await run(";")).json;
  const { id } = await detach("await agent.hang()");
  const { agent } = await hanging(worker);
  const queued = await world.json("send", idle.id, "agent.say('kept')", "--detach");
  expect(queued.waiting).toBe("It waits for worker one, which has its session and is busy.");

  await world.belay("worker", "revoke", "one");
  expect((await world.json("wait", id)).run).toMatchObject({
    state: "recovery-required",
    error: { message: expect.stringContaining("revoked") },
  });
  expect((await world.json("wait", idle.id)).run).toMatchObject({ state: "failed", error: { code: "worker-gone" } });
  const { code } = await worker.done;
  expect({ code, stdout: worker.output.stdout }).toEqual({ code: 2, stdout: expect.stringContaining("unauthorized") });
  await until(() => !isRunning(agent));

  await addWorker("renamed", { machine: worker.machine });
  expect((await world.json("retry", idle.id)).run).toMatchObject({ state: "completed", reply: "kept", host: "one" });
});

it("refuses new runs while Temporal is away, still stops a lost one, and queues again what Temporal has forgotten", async () => {
  const temporal = await startTemporal();
  onTestFinished(temporal.stop);
  const { world, run, detach, addWorker } = await createCluster({ temporal, lease: "6s" });
  const lost = await addWorker("lost", { flags: ["--concurrency", "1"] });
  const stuck = await detach("await agent.hang()");
  await hanging(lost);
  const { id } = await detach('agent.write("a", "once")');
  await temporal.stop();
  await lost.setLink("down");
  expect((await world.json("stop", stuck.id)).run.state).toBe("recovery-required");
  await until(async () => (await world.json("workers")).problem);
  expect((await run(";")).json.error.code).toBe("temporal-unreachable");

  onTestFinished((await startTemporal({ port: temporal.port })).stop);
  const { machine } = await addWorker("one");
  const task = await world.json("wait", id);
  expect(readFileSync(join(task.worktree, "a"), "utf8")).toEqual("once");
  expect(machine.prompts().length).toEqual(1);
});

it("passes a run on from a worker that cannot reach the board, and a new session from one that drains", async () => {
  const { world, detach, addWorker } = await createCluster({ lease: "4s" });
  const cut = await addWorker("cut");
  await cut.setLink("half");
  const { id } = await detach(";");
  await until(() => cut.output.stderr.includes("begins"));
  const holder = await addWorker("holder", { flags: ["--concurrency", "1"] });
  expect((await world.json("wait", id)).run).toMatchObject({ state: "completed", host: "holder" });
  cut.child.kill("SIGTERM");
  expect((await cut.done).code).toBe(0);

  await detach("await agent.hang()");
  await hanging(holder);
  await addWorker("other");
  await world.belay("send", id, ";", "--new-session", "--detach");
  holder.child.kill("SIGTERM");
  expect((await world.json("wait", id)).run).toMatchObject({ state: "completed", host: "other" });
});
