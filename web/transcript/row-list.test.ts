import fc from "fast-check";
import { expect, test } from "vitest";
import { splitBlocks } from "../../src/model/transcript/blocks.ts";
import { RowList } from "./row-list.ts";

const SEEDED = { seed: 6, numRuns: 150 };
const piece = fc.constantFrom(
  "\n",
  "\n\n",
  "```\n",
  "````js\n",
  "~~~\n",
  "- item\n",
  "  more",
  "😀".repeat(700),
  "word ".repeat(150),
  "x".repeat(5000),
);

function fold(entries: [kind: string, payload: object][]) {
  const folded = new RowList();
  for (const [position, [kind, payload]] of entries.entries())
    folded.add({ runId: "r", sequence: position + 1, at: "", hash: "", kind, payload });
  return folded.rows;
}

test("however an answer arrives, its rows hold all of it, in blocks of a bounded size", () => {
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
      const rows = fold(pieces.map((text) => ["message.delta", { text }]));
      expect(rows.map(({ text }) => text).join("")).toBe(pieces.join(""));
      expect(rows.filter(({ text }) => text.length > 12_001 || !text.isWellFormed())).toEqual([]);
      expect(new Set(rows.map(({ key }) => key)).size).toBe(rows.length);
    }),
    SEEDED,
  );
});

test("text is cut between paragraphs, and a long code block goes on as code", () => {
  const paragraph = `${"word ".repeat(250)}\n\n`;
  const code = `\`\`\`js\n${"let a;\n\n".repeat(600)}\`\`\`\n\n`;
  const blocks = splitBlocks({ lead: "", text: paragraph + code + paragraph + paragraph });
  expect(blocks.map(({ lead, text }) => [lead, text.slice(0, 4)])).toEqual([
    ["", "word"],
    ["", "```j"],
    ["```\n", "\nlet"],
    ["", "word"],
  ]);
});

test("a page that begins in the middle of a tool call and a check still shows both", () => {
  const call = { toolCallId: "c", title: "Read", toolKind: "read", paths: [] };
  const rows = fold([
    ["tool.finished", { ...call, status: "completed" }],
    ["check.output", { name: "test", text: "1 failing" }],
    ["check.finished", { name: "test", failure: "exited with 1" }],
  ]);
  expect(rows).toMatchObject([
    { call: { status: "completed" } },
    { label: "check test", output: "1 failing", result: { failure: "exited with 1" } },
  ]);
});

test("checks that run side by side each keep their own output", () => {
  const rows = fold([
    ["check.started", { name: "test" }],
    ["check.started", { name: "lint" }],
    ["check.output", { name: "test", text: "1 " }],
    ["check.output", { name: "lint", text: "clean" }],
    ["check.finished", { name: "lint", failure: null }],
    ["check.output", { name: "test", text: "failing" }],
  ]);
  expect(rows).toMatchObject([
    { label: "check test", output: "1 failing", result: null },
    { label: "check lint", output: "clean", result: { failure: null } },
  ]);
});

test("output without a name belongs to the result that follows it", () => {
  const rows = fold([
    ["trial.output", { text: "clean" }],
    ["trial.step", { name: "lint", failure: null }],
  ]);
  expect(rows).toMatchObject([{ label: "check lint", output: "clean", result: { failure: null } }]);
});

test("nothing still looks busy once its run has ended", () => {
  const rows = fold([
    ["tool.started", { toolCallId: "c", status: "running" }],
    ["check.started", { name: "test" }],
    ["run.ended", { state: "interrupted" }],
  ]);
  expect(rows).toMatchObject([{ ended: true }, { result: { failure: "did not finish" } }, { type: "end" }]);
});
