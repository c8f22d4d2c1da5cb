import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { MATRIX } from "./full/support/matrix.ts";

it("shows in the manual the matrix that the conformance suite asserts", () => {
  const columns = ["question", "fork", "steer", "tokens", "cost", "goesOnAfterRejection"];
  const rows = MATRIX.map(
    (row) =>
      `| ${[row.name, ...columns.map((column) => (row[column] ? "yes" : "no")), row.instructions ?? "not tested"].join(" | ")} |`,
  );
  expect(readFileSync(new URL("../docs/runtimes.md", import.meta.url), "utf8")).toContain(rows.join("\n"));
});
