import { expect, it } from "vitest";
import { parseBatchFile } from "./batch-file.ts";

const lastTask = (lines: string) =>
  parseBatchFile("night.yaml", `tasks:\n- { id: a, prompt: p }\n- { id: b, prompt: p }\n- ${lines}\n`).data.tasks.at(
    -1,
  );

it.each([
  ["id: c\n  prompt: p\n  after: a, B", { after: ["a", "b"] }],
  ["id: c\n  prompt: Fix it  # soon", { prompt: "Fix it" }],
  ['id: c\n  prompt: "Fix #12" #soon', { prompt: "Fix #12" }],
  ["id: c\n  prompt: Port it to C#", { prompt: "Port it to C#" }],
])("reads %j", (lines, task) => {
  expect(lastTask(lines)).toMatchObject(task);
});

it.each([
  ["id: c\n  prompt: Fix issue #12 in the parser", ":5: the prompt would end at its #"],
  ["{ id: c, prompt: Add invoices, and then test them }", "put quotes around a value that has a comma"],
])("refuses %j, which would lose part of the prompt", (lines, words) => {
  expect(() => lastTask(lines)).toThrow(words);
});

it("names bare carriage returns also after a comment", () => {
  expect(() => parseBatchFile("night.yaml", "# Tonight\rtasks: [{ id: a, prompt: p }]\r")).toThrow("carriage return");
});
