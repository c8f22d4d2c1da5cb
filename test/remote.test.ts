import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { freePort } from "../scripts/temporal.mjs";
import { startBoard } from "./support/board.ts";
import { createWorld } from "./support/world.ts";

it("refuses a remote run until Temporal is set, the board runs and Temporal answers, and says which is missing", async () => {
  const world = createWorld();
  const refusal = async () => {
    const { code, json } = await world.run("--remote");
    return [code, json.error.code, json.error.hint];
  };
  expect(await refusal()).toEqual([2, "no-cluster", expect.stringContaining("temporal server start-dev")]);
  const early = await startBoard(world);
  world.configure({ cluster: { temporal: `127.0.0.1:${await freePort()}` } });
  expect(await refusal()).toEqual([2, "no-board", "restart `belay board`."]);
  await early.kill();
  expect(await refusal()).toEqual([2, "no-board", "start `belay board`."]);
  await startBoard(world);
  expect(await refusal()).toEqual([2, "temporal-unreachable", expect.stringContaining("start it")]);
  expect(await world.json("list")).toEqual([]);
  expect(world.log()).toEqual([]);
});

it("runs locally without Temporal's SDK, and names the package for a remote run", async () => {
  const world = createWorld({}, { settings: { cluster: { temporal: `127.0.0.1:${await freePort()}` } } });
  const copy = join(world.root, "installed");
  for (const name of ["dist", "package.json"]) cpSync(name, join(copy, name), { recursive: true });
  const start = (...args: string[]) =>
    spawn(process.execPath, [join(copy, "dist/cli.cjs"), ...args], { cwd: world.repository, env: world.environment });
  const board = start("board", "--no-open", "--port", "0");
  onTestFinished(() => board.kill("SIGKILL") && once(board, "exit"));
  await once(board.stdout, "data");
  expect((await world.run("--remote")).json.error).toMatchObject({
    code: "temporal-missing",
    hint: expect.stringContaining("@temporalio/worker"),
  });
  expect(await once(start("run", "work"), "exit")).toEqual([0, null]);
});

it("refuses to carry work unencrypted beyond loopback, on both sides, before it connects or listens", async () => {
  const cluster = { temporal: `127.0.0.1:${await freePort()}`, api: { listen: "0.0.0.0:4681" } };
  const world = createWorld({}, { settings: { cluster }, env: { BELAY_WORKER_TOKEN: "made_up" } });
  const refusals = [
    await world.json("board", "--no-open", "--port", "0"),
    await world.json("worker", "--board", "http://board.invalid"),
  ];
  expect(refusals.map(({ error }) => error.code)).toEqual(["tls-required", "tls-required"]);
});

it.for([
  [["worker"], {}, "--board"],
  [["worker", "--board", "localhost:4680"], {}, "--board"],
  [["worker", "--board", "http://localhost:4680"], {}, "--temporal"],
  [["worker", "--board", "http://localhost:4680", "--temporal", "localhost:7233"], {}, "belay worker token"],
  [
    ["worker", "--board", "http://localhost:4680", "--temporal", "localhost:7233", "--name", "a b"],
    { BELAY_WORKER_TOKEN: "made_up" },
    "--name",
  ],
  [["worker", "tokens"], {}, "`worker token`"],
  [["worker", "revoke", "nothing"], {}, "belay workers"],
])("refuses %j with the fix", async ([args, env, hint]) => {
  const { code, json } = await createWorld({}, { env }).belay(...args, "--json");
  expect({ code, hint: json.error.hint }).toEqual({ code: 2, hint: expect.stringContaining(hint) });
});
