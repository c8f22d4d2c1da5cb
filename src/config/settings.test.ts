import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { scratchFolder, writeFiles } from "../../test/support/scratch.ts";
import { readHomeSettings } from "./home-settings.ts";
import { proposeSettings } from "./proposal.ts";
import { readRepositorySettings } from "./repository-settings.ts";

function read(content: string | Buffer, folder = scratchFolder()) {
  writeFiles(folder, { "config.yaml": content });
  const { file, ...settings } = readHomeSettings(folder);
  return settings;
}

describe("settings", () => {
  const clean = "approvals: edits\nsandbox:\n  mode: off\ntimeouts:\n  check: 5m\n";

  it.for([
    ["a byte order mark", `\ufeff${clean}`],
    ["CRLF", clean.replaceAll("\n", "\r\n")],
    ["blank lines, comments and an empty section", `\n# mine\n${clean}\nruntimes:\n\n`],
    ["values in another case", clean.replace("edits", "Edits").replace("off", "OFF").replace("5m", "5 M")],
  ])("read the same with %s", ([, content]) => {
    expect(read(content)).toEqual(read(clean));
    expect(read(content)).toMatchObject({
      approvals: "edits",
      sandbox: { mode: "off" },
      timeouts: { check: 300_000, setup: 1_800_000 },
    });
  });

  it.for([
    ["\n\nAprovals: all", 'config.yaml:3: unknown key "Aprovals". Did you mean "approvals"?'],
    [
      "runtimes:\n  x:\n    adapter: acp-stdio\n    comand: x",
      'config.yaml:4: unknown key "comand". Did you mean "command"?',
    ],
    ["approvals: maybe", "config.yaml:1: approvals must be one of: auto, ask, edits, all, deny."],
    ["runtimes:\n  x:\n    env:\n      - AWS_*", "config.yaml:4: runtimes.x.env.0 must be the exact name"],
    ["runtimes:\n  x:\n    args: --acp", "config.yaml:3: runtimes.x.args must be a list"],
    ["timeouts: { check: 30 }", "must be a number with a unit"],
    ["approvals: all\napprovals: ask", "config.yaml:2: Map keys must be unique"],
    ["sandbox:\n\tmode: off", "config.yaml:2: Tabs are not allowed"],
    ["- a", "the file must hold `key: value` entries."],
    [Buffer.from("\ufeffapprovals: all", "utf16le"), "Save it as UTF-8."],
  ])("name the line and the cause of a mistake (%#)", ([content, message]) => {
    expect(() => read(content)).toThrow(message);
  });

  it("are either read or refused with a line, whatever the file holds", () => {
    const folder = scratchFolder();
    const word = fc.constantFrom(
      "runtimes",
      "sandbox",
      "env",
      "x",
      ":",
      ": ",
      "\n",
      "  ",
      "- ",
      "[",
      "]",
      "{",
      "}",
      "&a ",
      "*a",
      "!t ",
      "'",
      "? ",
      "---",
    );
    fc.assert(
      fc.property(fc.array(word, { maxLength: 12 }), (words) => {
        try {
          expect(read(words.join(""), folder).timeouts.startup).toBe(30_000);
        } catch (error) {
          expect(error.message).toMatch(/config.yaml:\d+: \S/);
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it("keep a command as it was typed", () => {
    const folder = scratchFolder();
    writeFiles(join(folder, ".belay"), { "config.yaml": "setup: true\nchecks: { 3.10: tox -e 3.10, no: false }" });
    expect(readRepositorySettings(folder)).toEqual({ setup: "true", checks: { "3.10": "tox -e 3.10", no: "false" } });
  });
});

it.for([
  [
    { "package.json": '\ufeff{"scripts":{"test":"t","lint":"l","dev":"d"}}', "package-lock.json": "" },
    "npm ci",
    { test: "npm test", lint: "npm run lint" },
  ],
  [
    { "package.json": '{"scripts":{"test":"echo no test specified"}}', "pnpm-lock.yaml": "" },
    "pnpm install --frozen-lockfile",
    {},
  ],
  [
    { "pyproject.toml": "[tool.pytest]\n[tool.ruff]", "uv.lock": "" },
    "uv sync --frozen",
    { test: "uv run --frozen pytest", lint: "uv run --frozen ruff check" },
  ],
  [
    { "package.json": '{"scripts":{"test":"t"}}', "Cargo.toml": "" },
    "cargo fetch",
    { test: "npm test", "rust-test": "cargo test" },
    "cargo test --no-run",
  ],
  [{ Makefile: "lint := x\r\ntest: all\r\n" }, undefined, { test: "make test" }],
  [{}, undefined, {}],
])("proposes setup and checks from a repository's files (%#)", ([files, setup, checks, warm]) => {
  const folder = scratchFolder();
  writeFiles(folder, files);
  expect(proposeSettings(folder)).toEqual({ setup, checks, warm });
});
