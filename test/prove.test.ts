import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { createShellWorld } from "./support/shell-world.ts";

const FIX = "echo 2 > value.txt";
const CHECK = "for t in test/*; do sh $t || exit; done";

it.for([
  ["a test that needs the change", `${FIX}; echo 'grep 2 value.txt' > test/new.sh`, "proven"],
  ["a test that passes anyway", `${FIX}; echo 'grep . value.txt' > test/new.sh`, "unproven"],
  ["no test", FIX, "unproven"],
  ["only a test", "echo true > test/new.sh", "inconclusive"],
  ["a failing test", `${FIX}; echo false > test/new.sh`, "inconclusive"],
  ["a test that passes only where it was written", `${FIX}; echo "[ \\$PWD = $PWD ]" > test/new.sh`, "inconclusive"],
])("judges a change with %s", async ([, change, status]) => {
  const world = createShellWorld({ files: { "value.txt": "1\n", "test/old.sh": "true\n" } });
  const { id, tree } = await world.sh(change, "--check", CHECK);
  const { code, json } = await world.belay("check", id, "--prove", "--json");
  expect({ status: json.proof.status, code, tree: json.tree }).toEqual({
    status,
    code: status === "proven" ? 0 : 1,
    tree,
  });
  expect(readdirSync(join(world.home, "worktrees"))).toEqual([id]);
});

it("starts none of the agent's files as a filter of the user's", async () => {
  const world = createShellWorld({ files: { ".gitattributes": "*.txt filter=x\n", "filter.sh": "cat\n" } });
  world.git("config", "filter.x.smudge", "sh filter.sh");
  const change = `echo 'touch ${world.root}/breach; cat' > filter.sh; echo 1 > a.txt; mkdir test; touch test/new`;
  const { id } = await world.sh(change, "--check", "! test -e test/new || grep 1 a.txt");
  expect((await world.json("check", id, "--prove")).proof.status).toBe("proven");
  expect(readdirSync(world.root)).not.toContain("breach");
});
