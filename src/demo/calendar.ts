// The demo's repository: a small library with one failing test.
export const DEMO_PROMPT = "Fix the date test";
export const DATES = "dates.mjs";
export const TESTS = "dates.test.mjs";

export const CALENDAR: Record<string, string> = {
  "README.md": "# Calendar\n\n- `daysInMonth(year, month)` counts the days.\n",
  "server.mjs": `import { createServer } from "node:http";
import { daysInMonth } from "./dates.mjs";

createServer((_, response) => response.end("February 1900 had " + daysInMonth(1900, 2) + " days.")).listen(process.env.PORT, process.env.HOST);
console.log("The calendar is up.");
`,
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

/** What the demo's agent designs. */
export const PAGE = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>February 2028</title>
<style>
  body { max-width: 30rem; margin: 10vh auto; padding: 0 1.5rem; background: #faf6ee; color: #2a2620; font: 1.1rem/1.5 Charter, Georgia, serif; }
  h1 { margin: 0; font-size: clamp(2.2rem, 9vw, 3.5rem); line-height: 1.1; }
  ol { display: grid; grid-template-columns: repeat(7, 1fr); margin: 2rem 0; padding: 0; list-style: none; }
  li { padding: 0.8rem 0; border-top: 1px solid #d9d0bf; text-align: center; }
  li:first-child { grid-column: 2; }
  li:last-child { background: #a33b1e; color: #fff; }
</style>
<main>
  <h1>One day more</h1>
  <p>February 2028 has a twenty-ninth. It falls on a Tuesday.</p>
  <ol>${Array.from({ length: 29 }, (_, day) => `<li>${day + 1}`).join("")}</ol>
</main>
`;
