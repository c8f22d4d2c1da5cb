import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { verifyReceipt } from "../src/evidence/receipt.ts";
import { writeFiles } from "./support/scratch.ts";
import { createShellWorld, read } from "./support/shell-world.ts";

function leaves(value, path = []) {
  return value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => leaves(value[key], [...path, key]))
    : [path];
}

it("verifies with no store, and names the first thing that was altered", async () => {
  const world = createShellWorld();
  world.rescript({
    turn: async (agent) => agent.write("a.txt", await agent.ask({ kind: "execute", title: "deploy" })),
  });
  const { id, run } = await world.sh("work", "--approvals", "deny", "--check", "false");
  await world.belay("merge", id, "--force");
  const { digest } = await world.json("receipt", id, "--out", join(world.root, "receipt.json"));
  const text = read(world.root, "receipt.json");
  const verify = (content: string) => {
    writeFiles(world.root, { "copy.json": content });
    return world.start(["verify", "copy.json", "--json"], {
      cwd: world.root,
      env: { BELAY_HOME: join(world.root, "none") },
    }).done;
  };
  expect(await verify(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).toMatchObject({
    code: 0,
    json: { valid: true, digest },
  });
  expect(await verify(text.slice(0, -9))).toMatchObject({ code: 1, json: { valid: false } });
  expect(existsSync(join(world.root, "none"))).toBe(false);

  const altered = (edit) => {
    const receipt = JSON.parse(text);
    edit(receipt);
    return verifyReceipt(receipt).altered;
  };
  const finished = ({ kind }) => kind === "check.finished";
  expect(altered(({ events }) => (events.find(finished).payload.failure = null))).toMatch(
    /^event \d+ \(check.finished\)/,
  );
  expect(altered(({ events }) => events.pop())).toContain("the end of the journal");
  expect(altered(({ runs }) => (runs[0].manifest.confined = true))).toBe(`the manifest of run ${run.id}`);
  expect(altered(({ decisions }) => (decisions[0].status = "approved"))).toContain("the decision on request");
  expect(altered(({ evidence }) => (evidence.checks[0].status = "passed"))).toContain("the checks");
  expect(altered(({ evidence }) => (evidence.acceptance.forced = []))).toContain("the acceptance");
  expect(altered(({ task }) => (task.tree = "0"))).toContain('"task"');

  fc.assert(
    fc.property(fc.constantFrom(...leaves(JSON.parse(text))), (path) => {
      const edit = (receipt) => (path.slice(0, -1).reduce((part, key) => part[key], receipt)[path.at(-1)] = "other");
      expect(altered(edit)).toBeDefined();
    }),
    { seed: 1, numRuns: 300 },
  );
});
