// The demo's repository: a small library with one failing test.
export const DEMO_PROMPT = "Fix the date test";
export const DATES = "dates.mjs";
export const TESTS = "dates.test.mjs";

export const CALENDAR: Record<string, string> = {
  "README.md": "# Calendar\n\n- `daysInMonth(year, month)` counts the days.\n",
  [DATES]: `export function daysInMonth(year, month) {
  const leap = year % 4 === 0;
  return [31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
}
`,
  [TESTS]: `import assert from "node:assert/strict";
import test from "node:test";
import { daysInMonth } from "./dates.mjs";

test("February has 29 days in a leap year", () => {
  assert.equal(daysInMonth(2024, 2), 29);
  assert.equal(daysInMonth(2000, 2), 29);
});

test("most century years are not leap years", () => {
  assert.equal(daysInMonth(1900, 2), 28);
});
`,
};
