import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { MATRIX } from "./support/matrix.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

describe.for(MATRIX)("$name", ({ agent }) => {
  it("plans without a change, and builds in the same conversation with words for the commit", async () => {
    const built = [
      { shell: "echo 42 > answer.txt" },
      { say: "Title: Answer\nCommit: Add the answer\nSummary: It is 42." },
    ];
    const world = await withAgent(agent, [{ say: "1. Ask the quokka." }, ...built]);
    const { id } = await world.json("run", "remember the word persimmon", "--plan", "--approvals", "all", "--detach");
    const request = await world.pendingRequest();
    expect(request.plan).toBe("1. Ask the quokka.");
    expect(existsSync(join((await world.show(id)).worktree, "answer.txt"))).toBe(false);
    await world.belay("approve", request.id);
    expect(await world.json("wait", id)).toMatchObject({
      run: { state: "completed", error: null },
      changes: [{ path: "answer.txt" }],
      claims: { message: "Add the answer" },
    });
    expect(world.model.requests[1]).toMatch(/persimmon.*Ask the quokka.*approved your plan/s);
  });
});
