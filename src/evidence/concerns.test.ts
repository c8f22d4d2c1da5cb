import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { commitFiles, createRepository, git, scratchFolder } from "../../test/support/scratch.ts";
import { Redactor } from "../secrets/redactor.ts";
import { findConcerns } from "./concerns.ts";
import { findInContents } from "./contents.ts";

const TESTS = 'it("adds", () => {});\nit("subtracts", () => {});\n';
const manifest = (test: string, version = "1") => JSON.stringify({ version, scripts: { test } });
const BASE = { "a.test.js": TESTS, "a.js": "1\n", "package.json": manifest("vitest"), "check.sh": "true\n" };

it.for([
  ["a deleted test file", { "a.test.js": null }, ["tests-deleted"]],
  ["a removed case", { "a.test.js": 'it("adds", () => {});\n' }, ["tests-deleted"]],
  ["a test that is renamed away", { "a.test.js": null, "a.old": TESTS }, ["tests-deleted"]],
  ["a skip", { "a.test.js": TESTS.replace("it(", "it.skip(") }, ["tests-skipped"]],
  [
    "a skip behind attributes",
    { ".gitattributes": "* -diff", 'tést "b".py': "@pytest.mark.skip\n" },
    ["acts-by-itself", "tests-skipped"],
  ],
  ["an edited script", { "package.json": manifest("true") }, ["checks-edited"]],
  ["a check's own script", { "check.sh": "exit 0\n" }, ["checks-edited"]],
  ["new runner settings", { "vitest.config.ts": "export default {};\n" }, ["checks-edited"]],
  ["a credential", { "a.js": `ghp_${"a1B2".repeat(9)}\n` }, ["credential"]],
  ["a credential in a binary file", { "a.bin": `\0 ghp_${"a1B2".repeat(9)}\n` }, ["credential"]],
  ["a credential far into a file", { "a.js": `${"x\n".repeat(700_000)}ghp_${"a1B2".repeat(9)}\n` }, ["credential"]],
  ["a variable in a password's place", { "a.js": ["postgres://app:$", "{DB_PASSWORD}@db/app\n"].join("") }, []],
  ["markers", { "a.js": "<<<<<<< ours\n" }, ["conflict-markers"]],
  ["moved tests", { "a.test.js": null, "test/b.js": `${TESTS}${"// more\n".repeat(50)}` }, []],
  [
    "a reworded test and a new version",
    { "a.test.js": TESTS.replace("adds", "sums"), "package.json": manifest("vitest", "2") },
    [],
  ],
] as const)("finds in %s", async ([, edits, kinds]) => {
  const path = createRepository(scratchFolder(), BASE);
  const baseCommit = git(path, "rev-parse", "HEAD");
  for (const [name, content] of Object.entries(edits)) if (content === null) rmSync(join(path, name));
  commitFiles(path, Object.fromEntries(Object.entries(edits).filter(([, content]) => content !== null)));
  const tree = git(path, "rev-parse", "HEAD^{tree}");
  git(path, "reset", "--hard", baseCommit);
  const checks = [{ name: "check", command: "sh ./check.sh" }];
  const place = { path, gitDir: join(path, ".git") };
  const found = [
    ...(await findConcerns(place, place, { baseCommit, tree }, checks)),
    ...(await findInContents(place, { baseCommit, tree }, [], new Redactor([]))),
  ];
  expect(found.map(({ kind }) => kind)).toEqual(kinds);
});
