import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, it } from "vitest";
import { Redactor } from "../secrets/redactor.ts";
import { Journal } from "./journal.ts";

const redactor = new Redactor(["top-secret-value"]);
const text = fc
  .array(fc.constantFrom("top-secret-value", "top-s", "ecret-", " ", "😀", "😁", "x"), { maxLength: 4 })
  .map((parts) => parts.join(""));
const step = fc.record({
  to: fc.constantFrom("message.delta", "thought.delta", "a", "b"),
  text,
  replace: fc.boolean(),
  flush: fc.boolean(),
});

it("stores each stream and each tool's output whole and apart, however they interleave and are batched", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 30 }), async (steps) => {
      const stored = [];
      const journal = new Journal(redactor, async (entries) => void stored.push(...entries), expect.unreachable);
      const sent = {};
      for (const { to, text, replace, flush } of steps) {
        const isTool = to.length === 1;
        sent[to] = (isTool && replace ? "" : (sent[to] ?? "")) + text;
        journal.add(
          isTool
            ? {
                kind: "tool.output",
                payload: { toolCallId: to, offset: 0, text: sent[to] },
                source: { toolCallId: to },
              }
            : { kind: to, payload: { text } },
        );
        if (flush) await journal.flush();
      }
      await journal.endStreams();
      const rebuilt = Object.fromEntries(Object.keys(sent).map((key) => [key, ""]));
      for (const { kind, payload } of stored) {
        const key = payload.toolCallId ?? kind;
        expect(payload.text.isWellFormed()).toBe(true);
        rebuilt[key] = rebuilt[key].slice(0, payload.offset) + payload.text;
      }
      expect(rebuilt).toEqual(redactor.data(sent));
    }),
    { seed: 1 },
  );
});

it.for([
  ["tool.output", ["key: top", "-secret-", "value"]],
  ["agent.diagnostic", ["-----BEGIN PRIVATE KEY-----\n", `${"secret".repeat(10)}\n`, "-----END PRIVATE KEY-----\n"]],
])("stores no part of a secret that comes as pieces of %s", async ([kind, pieces]) => {
  for (const flush of [true, false]) {
    const stored = [];
    const journal = new Journal(redactor, async (entries) => void stored.push(...entries), expect.unreachable);
    for (const text of pieces) {
      journal.add({ kind, payload: { toolCallId: "t", offset: 0, text }, source: { toolCallId: "t" } });
      if (flush) await journal.flush();
    }
    await journal.endStreams();
    expect(JSON.stringify(stored)).toContain("[redacted]");
    expect(JSON.stringify(stored)).not.toMatch(/secret|value/);
  }
});

it("writes nothing after a write has failed, so that it never has a gap", async () => {
  const [written, failures] = [[], []];
  const write = async (entries) =>
    entries[0].payload.name === "two" ? Promise.reject(new Error("full")) : void written.push(entries[0].payload.name);
  const journal = new Journal(redactor, write, (error) => failures.push(error.message));
  for (const name of ["one", "two", "three"]) {
    journal.add({ kind: "agent.unknown", payload: { name } });
    await journal.flush().catch(() => {});
  }
  expect(written).toEqual(["one"]);
  expect(failures[0]).toEqual("full");
});

it("makes the agent wait while a full batch is being written", async () => {
  let finishWrite = () => {};
  const journal = new Journal(redactor, () => new Promise((resolve) => (finishWrite = resolve)), expect.unreachable);
  journal.add({ kind: "message.delta", payload: { text: "x".repeat(1 << 20) } });
  const ready = journal.ready().then(() => "ready");
  expect(await Promise.race([ready, setImmediate("waiting")])).toBe("waiting");
  finishWrite();
  expect(await ready).toBe("ready");
});
