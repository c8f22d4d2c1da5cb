import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { filesHolding, gate, until } from "../support/scratch.ts";
import { openDatabase } from "../support/sqlite.mjs";
import { isRunning } from "../support/world.ts";
import { MATRIX } from "./support/matrix.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { leftOver, withAgent } from "./support/real-world.ts";

requireRealAgents();

describe.for(MATRIX)("$name", (runtime) => {
  const { agent } = runtime;

  it("streams, is stopped in mid-answer and with a request pending, and takes a follow-up", async () => {
    const world = await withAgent(agent, [{ hang: "Let me think.\n" }, { shell: "rm README.md" }]);
    const { id } = await world.json("run", "remember persimmon", "--detach");
    await until(async () => (await world.show(id)).run.reply);
    const { run } = await world.json("stop", id);
    expect(run.state).toEqual("interrupted");
    expect(run.stopReason === null).toEqual(false);
    expect(leftOver(run.id)).toEqual([]);

    await world.json("send", id, "go on", "--detach");
    await world.pendingRequest();
    expect(world.model.requests.at(-1)).toContain("persimmon");
    expect(await world.json("stop", id)).toMatchObject({ run: { state: "interrupted" }, changes: [] });
    expect(await world.json("inbox")).toEqual([]);
  });

  it("is held to policy, and leaves no process and no key when it is killed in mid-turn", async () => {
    const world = await withAgent(agent, [
      { shell: "env | tee seen.log" },
      { shell: "rm seen.log && touch started && sleep 600" },
    ]);
    const { id, worktree, run } = await world.json("run", "work", "--approvals", "all", "--detach");
    await until(() => existsSync(join(worktree, "started")));
    process.kill(leftOver(run.id).find(({ parent }) => parent === run.supervisorPid).pid, "SIGKILL");
    expect((await world.belay("wait", id)).code).toEqual(3);
    expect(leftOver(run.id)).toEqual([]);
    expect(
      payloads(await world.events(id), "tool.output")
        .map(({ text }) => text)
        .join(""),
    ).toContain("BELAY_RUN=");
    expect(filesHolding(world.home, "made-up-")).toEqual([]);

    world.model.add({ shell: "git -C . push" }, { say: "Refused." });
    await world.belay("retry", id);
    expect(payloads(await world.events(id), "request.closed").at(-1)).toMatchObject({
      by: "policy",
      reason: "it pushes to a remote",
    });
  });

  it("changes nothing with what it says after its run was replaced", async () => {
    const { opened, open } = gate();
    const world = await withAgent(agent, [{ sayLater: "From the past.", when: opened }]);
    const { id, run } = await world.json("run", "work", "--detach");
    await world.model.request(0);

    // With the write lock held, the supervisor is never frozen in the middle of a write of its own.
    const db = openDatabase(world.home);
    db.exec("BEGIN IMMEDIATE; UPDATE runs SET generation = generation + 1");
    process.kill(run.supervisorPid, "SIGSTOP");
    db.exec("COMMIT");
    const countEvents = db.prepare("SELECT count(*) FROM events");
    const stored = countEvents.get();
    open();
    await world.model.answered(0);
    process.kill(run.supervisorPid, "SIGCONT");
    await until(() => !isRunning(run.supervisorPid));
    expect(countEvents.get()).toEqual(stored);
    db.close();
    expect([(await world.show(id)).run, leftOver(run.id)]).toMatchObject([
      { state: "recovery-required", reply: "" },
      [],
    ]);
  });
});
