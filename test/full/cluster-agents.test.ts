import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { startTemporal } from "../../scripts/temporal.mjs";
import { startBoard } from "../support/board.ts";
import { cliIn, payloads } from "../support/cli.ts";
import { filesHolding, gate, until, writeFiles } from "../support/scratch.ts";
import { codex, nodeBin } from "./support/agents.ts";
import { requireTemporal, startWorker } from "./support/cluster.ts";
import { furnishHome } from "./support/home/index.ts";
import { asOrdinaryUser } from "./support/ordinary-user.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { leftOver, withUser } from "./support/real-world.ts";

requireRealAgents();
requireTemporal();

it("carries a real agent on two workers through an approval, a partition, a board restart, a kill and a hand-off", {
  timeout: 300_000,
}, async () => {
  const [partition, steering] = [gate(), gate()];
  const { root, repository, network, model } = await withUser(codex, [
    { write: { path: "answer.txt", content: "42\n" } },
    { say: "Written." },
    { sayLater: "During the cut.", when: partition.opened },
    { sayLater: "First.", when: steering.opened },
    { say: "Steered." },
    { shell: "echo half > half.txt" },
    { hang: "Half way" },
    { say: "Taken over." },
  ]);
  const { prefix } = network;
  // The workers' homes are in it.
  chmodSync(root, 0o755);
  const temporal = await startTemporal({ prefix });
  onTestFinished(temporal.stop);

  // The board's machine has no agent and no key.
  const home = join(root, "board");
  writeFiles(home, {
    "config.yaml": stringify({
      approvals: "ask",
      sandbox: { mode: "required" },
      cluster: { temporal: temporal.address },
    }),
  });
  const world = cliIn({ cwd: repository, env: { PATH: "/usr/bin:/bin", HOME: root, BELAY_HOME: home }, prefix });
  const board = await startBoard(world);
  const addWorker = async (name: string) => {
    const env = furnishHome({ home: join(root, name), repository, modelUrl: network.modelUrl }, codex);
    writeFiles(join(env.HOME, ".belay"), {
      "config.yaml": stringify({ runtimes: { codex: { command: codex.executable } } }),
    });
    // Only this agent, so that the others are not tried.
    const machine = cliIn({
      cwd: env.HOME,
      env: { ...env, PATH: `${nodeBin}:/usr/bin:/bin` },
      prefix: [...prefix, ...asOrdinaryUser(env.HOME, env.HOME)],
    });
    const { token } = await world.json("worker", "token");
    return startWorker(machine, { token, ports: [board.port, temporal.port], prefix, flags: ["--name", name] });
  };
  const workers = await Promise.all(["north", "south"].map(addWorker));

  const { id } = await world.json("run", "Write the answer.", "--remote", "--detach", "--check", "grep 42 answer.txt");
  await world.belay("approve", (await world.pendingRequest()).id);
  const first = await world.json("wait", id);
  const { host } = first.run;
  expect(first.run).toMatchObject({ state: "completed", confined: true, reply: "Written." });
  expect(first.checks).toMatchObject([{ status: "passed", stale: false, host }]);
  expect(readFileSync(join(first.worktree, "answer.txt"), "utf8")).toBe("42\n");
  const [holder, other] = workers[0].name === host ? workers : workers.toReversed();

  const replied = (text: string) => until(async () => (await world.show(id)).run.reply.includes(text));
  await world.belay("send", id, "Go on.", "--detach");
  await model.request(2);
  await holder.setLink("down");
  partition.open();
  await model.answered(2);
  await board.kill();
  await holder.setLink("up");
  await startBoard(world, board.port);
  const second = await world.json("wait", id);
  expect(second.run).toMatchObject({ state: "completed", host, reply: "During the cut." });
  expect(model.requests[2]).toMatch(/Write the answer.*Go on/s);

  await world.belay("send", id, "Once more.", "--detach");
  await model.request(3);
  await world.belay("send", id, "And this.", "--steer", "--detach");
  await until(async () => payloads(await world.events(id), "steer.accepted")[0]);
  steering.open();
  expect(await world.json("wait", id)).toMatchObject({
    unsent: [],
    run: { host, reply: expect.stringMatching(/Steered.$/) },
  });
  expect(model.requests[4].match(/And this/g)).toHaveLength(1);

  await world.belay("send", id, "Do more.", "--detach");
  await world.belay("approve", (await world.pendingRequest()).id);
  await replied("Half way");
  await holder.kill();
  const lost = await world.belay("wait", id, "--json");
  expect(lost.code).toEqual(3);
  expect(lost.json.run.error.code).toEqual("worker-lost");
  expect(readFileSync(join(first.worktree, "half.txt"), "utf8")).toEqual("half\n");
  expect(leftOver(lost.json.run.id)).toEqual([]);
  expect((await world.json("retry", id)).error).toMatchObject({
    code: "worker-gone",
    hint: expect.stringContaining("--new-session"),
  });

  const handed = await world.json("retry", id, "--new-session");
  expect(handed.run).toMatchObject({ state: "completed", host: other.name, reply: "Taken over." });
  expect(handed.checks).toMatchObject([{ status: "passed", stale: false, host: other.name }]);
  expect(model.requests.length).toEqual(8);
  expect(filesHolding(home, "made-up-openai-key")).toEqual([]);
});
