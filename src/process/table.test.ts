import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, it } from "vitest";
import { identify, isAlive, parsePs } from "./table.ts";

it("does not take a reused process id for the process that had it", () => {
  expect(isAlive(identify(process.pid))).toBe(true);
  expect(isAlive({ pid: process.pid, started: identify(1).started })).toBe(false);
});

it.runIf(process.platform === "linux")("takes a killed process for alive until its last thread has ended", async () => {
  // Freeing this much keeps a thread busy after the main one has ended.
  const child = spawn(process.execPath, ["-e", "held = Buffer.alloc(2e8, 1); console.log(); process.stdin.resume()"]);
  await once(child.stdout, "data");
  const identity = identify(child.pid as number);
  child.kill("SIGKILL");
  while (isAlive(identity));
  expect(readdirSync(`/proc/${child.pid}/task`)).toHaveLength(1);
});

it("reads the process table of macOS, and leaves out zombies", () => {
  const output = [
    "  501     1   501 Ss   Fri Dec  4 09:15:02 2026     /bin/sh -c npm test CI=1 BELAY_RUN=abc",
    "  502   501   501 Z    Fri Dec  4 09:15:03 2026     (node)",
    "  777     1   777 R+   Fri Dec 25 10:00:00 2026     vim BELAY_RUN=abcd",
  ].join("\n");
  expect(parsePs(output, "BELAY_RUN=abc")).toEqual([
    { pid: 501, parent: 1, family: 501, started: String(Date.UTC(2026, 11, 4, 9, 15, 2)), marked: true },
    { pid: 777, parent: 1, family: 777, started: String(Date.UTC(2026, 11, 25, 10)), marked: false },
  ]);
});
