import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { BELAY_IDENTITY, git } from "../git/git.ts";

export const DEMO_PROMPT = "Fix the date test";

const DATES = `export function daysInMonth(year, month) {
  const leap = year % 4 === 0;
  return [31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1];
}
`;

const TEST = `import assert from "node:assert/strict";
import test from "node:test";
import { daysInMonth } from "./dates.mjs";

test("February has 29 days in a leap year", () => {
  assert.equal(daysInMonth(2024, 2), 29);
  assert.equal(daysInMonth(2000, 2), 29);
});

test("most century years are not leap years", () => {
  assert.equal(daysInMonth(1900, 2), 28);
});
`;

/** A scratch repository whose test fails, and a home of its own in which the scripted agent is a runtime. */
export async function createDemo(): Promise<{ folder: string; home: string; repository: string }> {
  const folder = await mkdtemp(join(tmpdir(), "belay-demo-"));
  const [home, repository] = [join(folder, "home"), join(folder, "calendar")];
  const agent = {
    adapter: "acp-stdio",
    command: process.execPath,
    args: [createRequire(import.meta.url).resolve("#demo-agent")],
  };
  const files = {
    [join(home, "config.yaml")]: stringify({ defaultRuntime: "scripted", runtimes: { scripted: agent } }),
    [join(repository, ".belay", "config.yaml")]: stringify({
      checks: { test: `"${process.execPath}" --test dates.test.mjs` },
    }),
    [join(repository, "dates.mjs")]: DATES,
    [join(repository, "dates.test.mjs")]: TEST,
  };
  for (const [file, content] of Object.entries(files)) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  }
  for (const args of [
    ["init"],
    ["add", "--force", "."],
    ["commit", "--no-gpg-sign", "-m", "Count the days in a month"],
  ]) {
    await git({ path: repository }, args, { env: BELAY_IDENTITY });
  }
  return { folder, home, repository };
}
