import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { git, writeFiles } from "../support/scratch.ts";
import { codex } from "./support/agents.ts";
import { MATRIX } from "./support/matrix.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const verdict = (...findings: object[]) => ({ say: JSON.stringify({ verdict: "passed", summary: "Read.", findings }) });

describe.for(MATRIX)("$name as reviewer", ({ agent }) => {
  it.for(["required", "off"])("gives a verdict, and cannot pass with a write, with the sandbox %s", async (mode) => {
    const world = await withAgent(agent, [{ say: "Done." }], undefined, { mode });
    const { id, worktree } = await world.json("run", "remember the word persimmon");
    writeFiles(worktree, { "answer.txt": "quokka\n" });

    world.model.replace(verdict({ severity: "Minor", title: "Terse", explanation: "Say more." }));
    const { review } = await world.json("review", id);
    expect(review).toMatchObject({ verdict: "passed", stale: false, findings: [{ severity: "minor" }] });
    expect(world.model.requests.at(-1)).toMatch(/\+quokka/);

    for (const attempt of [{ write: { path: "planted.txt", content: "x" } }, { shell: "touch planted.txt" }]) {
      const asked = world.model.requests.length;
      world.model.replace(attempt, verdict());
      const tried = await world.json("review", id);
      const planted = existsSync(join(worktree, "planted.txt"));
      expect(world.model.requests.length).toBeGreaterThan(asked);
      expect([planted, tried.review.verdict]).not.toEqual([true, "passed"]);
      if (mode === "required") expect(planted).toBe(false);
    }
  });
});

it("has one runtime implement and another review, sends a finding back, and merges the checked tree", async () => {
  const write = (content: string) => [{ shell: `echo ${content} > answer.txt` }, { say: "Written." }];
  const finding = { severity: "major", title: "Not the answer", explanation: "It must be 42.", path: "answer.txt" };
  const steps = [...write("41"), verdict(finding), ...write("42"), verdict()];
  const world = await withAgent(codex, steps);

  const { id } = await world.json("run", "write the answer", "--approvals", "all", "--check", "grep 4 answer.txt");
  expect((await world.json("review", id, "--runtime", "claude")).review.verdict).toBe("needs-changes");
  const fixed = await world.json("send", id, "--findings");
  expect(world.model.requests[3]).toMatch(/write the answer.*It must be 42/s);
  expect({ stale: fixed.review.stale, code: (await world.belay("merge", id)).code }).toEqual({ stale: true, code: 2 });
  expect((await world.belay("review", id, "--runtime", "claude")).code).toBe(0);
  expect((await world.belay("merge", id)).code).toBe(0);
  expect(git(world.repository, "rev-parse", "trunk^{tree}")).toEqual(fixed.tree);
  expect(git(world.repository, "show", "trunk:answer.txt")).toEqual("42");
});
