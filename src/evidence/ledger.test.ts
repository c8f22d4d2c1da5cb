import { expect, it } from "vitest";
import { NO_EVIDENCE, withEntry } from "./ledger.ts";

it("leaves no pass for a check that changed the tree, if its run ends before the next round", () => {
  const entries = [
    { kind: "checks.started", payload: { names: ["format", "test"], tree: "start" } },
    { kind: "check.finished", payload: { name: "format", tree: "start", failure: null, changedTree: true } },
    { kind: "check.finished", payload: { name: "test", tree: "start", failure: null } },
    { kind: "run.ended", payload: { state: "interrupted" } },
  ];
  expect(entries.reduce(withEntry, NO_EVIDENCE).checks).toMatchObject([
    { name: "format", status: "failed" },
    { name: "test", status: "passed" },
  ]);
});
