import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { TIMED_OUT, within } from "./time.ts";

it("gives up on what never comes", async () => {
  expect(await within(1001, new Promise(() => {}))).toBe(TIMED_OUT);
});

it("does not hold a suspension against an answer that is there right after it", async () => {
  const answer = sleep(1600).then(() => setImmediate("answer"));
  const result = within(1500, answer);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1700);
  expect(await result).toBe("answer");
});
