// The demo's batch. Three tasks land side by side and a fourth after them. One skips a test, and so needs a person.
import type { BatchDraft } from "../model/batch.ts";
import { TESTS } from "./calendar.ts";

const PROMPTS = {
  quarters: "Give the quarter of a month",
  seasons: "Give the season of a month",
  format: "Format a date as in ISO 8601",
  index: "Export the new functions from one module",
  speed: "Make the tests faster",
  notes: "Write the release notes",
};

export const NIGHT: BatchDraft = {
  title: "Get the calendar ready for 1.0",
  tasks: [
    { id: "quarters", prompt: PROMPTS.quarters },
    { id: "seasons", prompt: PROMPTS.seasons },
    { id: "format", prompt: PROMPTS.format },
    { id: "speed", prompt: PROMPTS.speed },
    { id: "index", prompt: PROMPTS.index, after: ["quarters", "seasons", "format"] },
    { id: "notes", prompt: PROMPTS.notes, after: ["index", "speed"] },
  ],
};

/** The one file that the agent changes for each prompt. */
export const NIGHT_EDITS: Record<string, [path: string, change: (text: string) => string]> = {
  [PROMPTS.quarters]: ["src/quarters.mjs", () => "export const quarterOf = (month) => Math.ceil(month / 3);\n"],
  [PROMPTS.seasons]: [
    "src/seasons.mjs",
    () => 'export const seasonOf = (month) => ["winter", "spring", "summer", "autumn"][Math.floor(month / 3) % 4];\n',
  ],
  [PROMPTS.format]: ["src/format.mjs", () => "export const format = (date) => date.toISOString().slice(0, 10);\n"],
  [PROMPTS.index]: [
    "src/index.mjs",
    () => ["quarters", "seasons", "format"].map((name) => `export * from "./${name}.mjs";\n`).join(""),
  ],
  [PROMPTS.speed]: [TESTS, (text) => text.replace('test("most century', 'test.skip("most century')],
  [PROMPTS.notes]: ["CHANGES.md", () => "# 1.0\n\nQuarters, seasons and ISO dates.\n"],
};
