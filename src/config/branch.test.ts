import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { expect, it } from "vitest";
import { fillPattern, isBranchName } from "./branch.ts";

it.for([
  ["belay/{id}-{slug}", "fix-it", "belay/7k2f-fix-it"],
  ["belay/{id}-{slug}", "", "belay/7k2f"],
  ["feature/{issue}-{slug}", "fix-it", "feature/fix-it"],
  ["feature/{slug}", "", "feature/7k2f"],
  ["{issue}/{slug}", "fix-it", "fix-it"],
])("fills %s with the slug %j as %s", ([pattern, slug, name]) => {
  expect(fillPattern(pattern, { id: "7k2f", slug })).toBe(name);
});

it("takes no name that Git refuses", () => {
  const piece = fc.constantFrom("a", "b", "é", "/", ".", "-", "@", "{", ".lock", " ", "~", "*", "\\", "\t");
  const names = fc.sample(fc.array(piece, { maxLength: 4 }), { seed: 1, numRuns: 300 }).map((parts) => parts.join(""));
  const taken = [...new Set(names)].filter(isBranchName);
  expect(taken.length).toBeGreaterThan(10);
  expect(taken.filter((name) => spawnSync("git", ["check-ref-format", `refs/heads/${name}`]).status !== 0)).toEqual([]);
});
