import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import type { DatabaseSyncInstance } from "#sqlite";
import { openHome } from "../src/index.ts";
import { payloads } from "./support/cli.ts";
import { until } from "./support/scratch.ts";
import { openDatabase } from "./support/sqlite.mjs";
import { createWorld, isRunning } from "./support/world.ts";

function inStore<T>(world, body: (db: DatabaseSyncInstance) => T) {
  const db = openDatabase(world.home);
  try {
    return body(db);
  } finally {
    db.close();
  }
}

function storedBytes(world) {
  inStore(world, (db) => db.exec("PRAGMA wal_checkpoint(TRUNCATE)"));
  return statSync(join(world.home, "store.db")).size;
}

describe("storage follows distinct content", () => {
  it("for 50,000 tool updates that each repeat all earlier output", async () => {
    const world = createWorld({
      turn: async (agent) => {
        let text = "";
        for (let n = 0; n < 50_000; n++) {
          text += n % 10;
          await agent.update({
            sessionUpdate: "tool_call_update",
            toolCallId: "t",
            content: [{ type: "content", content: { type: "text", text } }],
          });
        }
      },
    });
    const { json } = await world.run();
    const output = payloads(await world.events(json.id), "tool.output").reduce(
      (all, { offset, text }) => all.slice(0, offset) + text,
      "",
    );
    expect(output).toBe("0123456789".repeat(5000));
    // The agent sent 1.25 GB.
    expect(storedBytes(world)).toBeLessThan(3_000_000);
  });

  it("for a slow stream, once its run has ended", async () => {
    const world = createWorld({
      turn: async (agent) => {
        for (let n = 0; n < 6; n++) {
          await agent.say(`${n} `);
          await agent.gate(`said ${n}`);
        }
      },
    });
    const { id } = await world.detach();
    for (let n = 0; n < 6; n++) {
      await until(async () => (await world.show(id)).run.reply.includes(`${n}`));
      if (n < 5) world.openGate(`said ${n}`);
    }
    const live = await world.events(id);
    world.openGate("said 5");
    await world.belay("wait", id);
    await until(() => world.processes().length === 0);

    const rows = inStore(world, (db) => db.prepare("SELECT 1 FROM events WHERE kind = 'message.delta'").all());
    expect({ rows: rows.length, events: payloads(live, "message.delta").length }).toEqual({ rows: 1, events: 6 });
    expect((await world.events(id)).slice(0, live.length)).toEqual(live);
    expect((await world.belay("doctor")).code).toBe(0);
  });

  it("for 100 diffs of a 5 MB file, and the task opens without reading them", async () => {
    const world = createWorld({
      turn: async (agent) => {
        const lines = Array.from({ length: 100_000 }, (_, n) =>
          `${String((n * 2654435761) % 1e9).padStart(9, "0")} `.repeat(5),
        );
        for (let n = 0; n < 100; n++) {
          lines[n * 1000] = `edit ${n}`;
          await agent.update({
            sessionUpdate: "tool_call",
            toolCallId: `t${n}`,
            status: "completed",
            content: [{ type: "diff", path: "big", newText: lines.join("\n") }],
          });
        }
        await agent.say("done");
      },
    });
    const { json } = await world.run();
    expect(storedBytes(world)).toBeLessThan(10_000_000);
    expect(
      inStore(world, (db) => db.prepare("SELECT count(*) AS n FROM events WHERE kind = 'tool.diff'").get().n),
    ).toBe(100);
    inStore(world, (db) => db.exec("DELETE FROM blobs"));
    expect({ reply: (await world.show(json.id)).run.reply, code: (await world.belay("logs", json.id)).code }).toEqual({
      reply: "done",
      code: 0,
    });
  });
});

describe("the store", () => {
  it("takes a decision while five agents chatter, and loses none of their words", async () => {
    const world = createWorld({
      turn: async (agent, prompt) => {
        if (prompt === "ask") return void (await agent.say(await agent.ask({})));
        let [count, open] = [0, false];
        void agent.gate("enough").then(() => (open = true));
        while (!open) {
          await agent.update({
            sessionUpdate: "tool_call",
            toolCallId: `t${count}`,
            title: "Chat",
            status: "completed",
          });
          await agent.say(`${count++} `);
          await new Promise((resolve) => setTimeout(resolve, 2));
        }
        agent.log({ count });
      },
    });
    const chatty = await Promise.all([1, 2, 3, 4, 5].map(() => world.detach()));
    await until(() => world.log().filter(({ note }) => note === "at enough").length === 5);
    const asking = world.belay("run", "ask", "--json");
    expect((await world.belay("approve", (await world.pendingRequest()).id)).code).toBe(0);
    expect((await asking).json.run.reply).toBe("yes");

    world.openGate("enough");
    const replies = await Promise.all(chatty.map(async ({ id }) => (await world.json("wait", id)).run.reply));
    const expected = world
      .log()
      .flatMap(({ note }) => (note?.count ? Array.from({ length: note.count }, (_, n) => `${n} `).join("") : []));
    expect(replies.sort()).toEqual(expected.sort());
    expect((await world.json("doctor")).ok).toBe(true);
  });

  it("stays intact when writes start to fail, and the run fails clearly", async () => {
    const world = createWorld({
      turn: async (agent, prompt) => {
        while (prompt === "flood") await agent.say(Array.from({ length: 5000 }, Math.random).join());
      },
    });
    // A limit on file size fails writes as a full disk does, and needs no privileges.
    const { code, json } = await world.start(["run", "flood", "--json"], {
      prefix: ["sh", "-c", 'ulimit -f 4096; exec "$@"', "sh"],
    }).done;
    expect(code).toEqual(1);
    expect((json.error ?? json.run.error).code).toEqual("storage-failed");

    const [task] = await world.json("list");
    expect(world.log().filter(({ pid }) => isRunning(pid))).toEqual([]);
    expect((await world.json("doctor")).findings).toContainEqual(
      expect.objectContaining({ name: "store", status: "ok" }),
    );
    expect((await world.belay("send", task.id, "go on")).code).toBe(0);
  });

  it.for([
    ["changed", "UPDATE events SET body = replace(body, 'honest', 'forged')"],
    ["removed", "DELETE FROM events WHERE kind = 'message.delta'"],
  ])("shows when an event was %s", async ([, sql]) => {
    const world = createWorld({ turn: (agent) => void agent.say("honest") });
    await world.run();
    expect((await world.belay("doctor")).code).toBe(0);
    inStore(world, (db) => db.exec(sql));
    expect(await world.belay("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("was altered") });
  });

  it("refuses the writes of a supervisor whose generation was replaced", async () => {
    const world = createWorld({ turn: (agent) => agent.gate("go").then(() => void agent.say("from the past")) });
    const task = await world.detach();
    const { pid } = await world.noted("at go");
    inStore(world, (db) => db.exec("UPDATE runs SET generation = generation + 1"));
    world.openGate("go");
    expect((await world.json("wait", task.id)).run).toMatchObject({ state: "recovery-required", reply: "" });
    expect(isRunning(pid)).toBe(false);
  });

  it("is refused untouched if a newer Belay wrote it", async () => {
    const world = createWorld();
    await world.belay("list");
    inStore(world, (db) => db.exec("PRAGMA user_version = 999"));
    const before = readFileSync(join(world.home, "store.db"));
    expect((await world.json("list")).error.code).toBe("store-too-new");
    expect(readFileSync(join(world.home, "store.db")).equals(before)).toBe(true);
  });

  it("is refused by a program that had it open before the upgrade", async () => {
    const world = createWorld();
    const belay = await openHome(world.home);
    onTestFinished(() => belay.close());
    inStore(world, (db) => db.exec("PRAGMA user_version = 999"));
    await expect(belay.run({ prompt: "work", cwd: world.repository, backlog: true })).rejects.toMatchObject({
      code: "store-too-new",
      refused: true,
    });
  });
});
