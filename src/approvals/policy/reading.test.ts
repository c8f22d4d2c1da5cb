import { expect, it } from "vitest";
import { actionOf } from "../../runtimes/neutral.ts";
import { onlyReadsGiven } from "./reading.ts";

const boundary = { worktree: "/w", home: "/h", guardedPaths: [], allowHosts: [], readable: ["/guides"] };

it.for([
  [true, { toolKind: "read", paths: ["/guides/a.md"] }],
  [true, { command: "/bin/bash -lc 'cat /guides/a.md /guides/b.md'" }],
  [true, { command: `/bin/zsh -lc "sed -n '1,200p' /guides/a.md"` }],
  [false, { toolKind: "edit", paths: ["/guides/a.md"] }],
  [false, { toolKind: "read", paths: ["/guides/../h/key"] }],
  [false, { toolKind: "read", paths: [] }],
  [false, { command: "cat /guides/a.md /h/key" }],
  [false, { command: "cat /guides/a.md > /guides/b.md" }],
  [false, { command: "cat /guides/a.md\nrm /guides/b.md" }],
  [false, { command: "/w/sh -c 'cat /guides/a.md'" }],
] as const)("is %s of %j", ([expected, action]) => {
  expect(onlyReadsGiven(actionOf(action), boundary)).toBe(expected);
});
