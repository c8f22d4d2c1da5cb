import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { awaiting, meet } from "../support/rendezvous.ts";
import { scratchFolder, until, writeFiles } from "../support/scratch.ts";
import { ABILITIES, limitTo } from "./support/abilities.ts";
import { createConfinedWorld, requireSandbox, serve } from "./support/confined-world.ts";
import { openOfflineNetwork } from "./support/offline.ts";

requireSandbox();

const PASSED = Array(2).fill({ status: "passed", stale: false });

it.for(ABILITIES)(
  "checks side by side each have what setup made, and none of the other's files, with %s",
  async (ability) => {
    const shared = scratchFolder();
    const check = (own: string, other: string) =>
      `echo ${own} >> node_modules/made; ${meet(shared, own, other)}; test "$(echo $(cat node_modules/made))" = "setup ${own}"`;
    const config = {
      setup: "mkdir node_modules; echo setup > node_modules/made",
      maxConcurrentChecks: 2,
      checks: { one: check("one", "two"), two: check("two", "one") },
    };
    const env = { PATH: process.env.PATH };
    limitTo(ability, env);
    const files = { ".gitignore": "node_modules\n", ".belay/config.yaml": JSON.stringify(config) };
    const world = createConfinedWorld({ files, env, sandbox: { writePaths: [shared] } });
    const { prefix, close } = await openOfflineNetwork(join(shared, "no-model"));
    onTestFinished(close);
    // In a process of its own, which chooses its kind of sandbox as it starts.
    const { json } = await world.start(["run", "touch a", "--json"], { prefix }).done;
    expect(json.checks).toMatchObject(PASSED);
  },
);

it("a check can still ask to connect after one that began later has ended", async () => {
  const shared = scratchFolder();
  const { url } = await serve();
  const checks = {
    asks: `touch ${shared}/begun; ${awaiting(shared, "go")}; curl -sf --noproxy '' -x "$HTTP_PROXY" ${url}`,
    first: awaiting(shared, "begun"),
    later: "true",
  };
  const files = { ".belay/config.yaml": JSON.stringify({ maxConcurrentChecks: 2, checks }) };
  const world = createConfinedWorld({ files, sandbox: { writePaths: [shared] } });
  const { id } = await world.sh("true", "--approvals", "ask", "--detach");
  await until(async () => (await world.show(id)).checks[2]?.status === "passed");
  writeFiles(shared, { go: "" });
  await world.belay("approve", (await world.pendingRequest()).id);
  expect((await world.json("wait", id)).checks[0]).toMatchObject({ status: "passed" });
});
