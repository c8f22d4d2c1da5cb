import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { batchFile } from "../src/config/batch-file.ts";
import { homeSettings } from "../src/config/home-settings.ts";
import { recipeSettings } from "../src/config/recipe.ts";
import { repositorySettings } from "../src/config/repository-settings.ts";
import { parseSettings } from "../src/config/settings-file.ts";

const READERS = {
  settings: homeSettings,
  "repository-settings": repositorySettings,
  recipe: recipeSettings,
  batch: batchFile,
};
const KINDS = Object.keys(READERS);

const ajv = new Ajv({ strict: true, allowUnionTypes: true });
const validators = Object.fromEntries(
  KINDS.map((kind) => [kind, ajv.compile(JSON.parse(readFileSync(`schemas/${kind}.schema.json`, "utf8")))]),
);

/** An editor reads YAML with its usual types, and Belay reads every value as text. */
function verdicts(kind: string, source: string) {
  const schema = validators[kind](parse(source));
  try {
    parseSettings("file", source, READERS[kind]);
    return { belay: true, schema };
  } catch {
    return { belay: false, schema };
  }
}

function examplesIn(page: string) {
  return readFileSync(page, "utf8").match(/(?<=^```yaml\n).*?(?=^```)/gms) ?? [];
}

it("has a reference and schemas that are up to date", async () => {
  const checked = promisify(execFile)(process.execPath, ["scripts/docs/generate.mjs", "--check"]);
  const complaint = await checked.then(
    () => "",
    ({ message }) => message,
  );
  expect(complaint).toEqual("");
});

describe("the JSON Schemas", () => {
  it("are in the package", () => {
    expect(JSON.parse(readFileSync("package.json", "utf8")).files).toContain("schemas");
  });

  it("accept every example in the manual that Belay accepts", () => {
    const pages = readdirSync("docs", { recursive: true }).filter((name) => name.endsWith(".md"));
    const examples = ["README.md", ...pages.map((name) => `docs/${name}`)].flatMap(examplesIn);
    const judged = examples.flatMap((source) => KINDS.map((kind) => ({ kind, source, ...verdicts(kind, source) })));
    expect(judged.filter(({ belay, schema }) => belay && !schema)).toEqual([]);
  });

  it("each have an example in the reference", () => {
    const examples = examplesIn("docs/settings.md");
    expect(KINDS.map((kind, at) => verdicts(kind, examples[at]))).toEqual(
      KINDS.map(() => ({ belay: true, schema: true })),
    );
  });

  it.for([
    ["settings", "# only a comment"],
    ["settings", "sandbox:\napprovals:\nruntimes: { mine: }"],
    ["settings", "approvals: Ask\nlimits: { memory: 1.5 GiB, processes: '20' }\ntimeouts: { turn: 2H }"],
    ["settings", "mcp: { deliver: true }\ncluster: { tls: 'False' }\nbudget: { cost: 2.5 }"],
    ["settings", "runtimes: { mine: { args: [--port, 80, true] } }\ntoolServers: { Docs: { command: x } }"],
    ["repository-settings", "setup: |\n  one\n  two\nchecks: { always: true }"],
    ["recipe", "services: { web: { run: serve, env: { WORKERS: 2, DEBUG: true } } }"],
    [
      "batch",
      "title: >\n  Folded\nfix: 0\nchecks: npm test\ntasks: [{ id: 1, issue: 412 }, { id: b, prompt: x, after: 1 }]",
    ],
  ])("accept, as Belay does, the %s %j", ([kind, source]) => {
    expect(verdicts(kind, source)).toEqual({ belay: true, schema: true });
  });

  it.for([
    ["settings", "defaultRuntme: mine"],
    ["settings", "sandbox: { allowHost: [example.com] }"],
    ["settings", "sandbox: { allowHosts: example.com }"],
    ["settings", "repositories: { ~/shop: { sandbox: { mode: off } } }"],
    ["settings", "approvals: always"],
    ["settings", "timeouts: { check: 30 }"],
    ["settings", "limits: { memory: 8G }"],
    ["settings", "maxConcurrentRuns: 0"],
    ["settings", "maxConcurrentRuns: 2.5"],
    ["settings", "forges: { git.example.com: { token: TOKEN } }"],
    ["repository-settings", "check: { test: npm test }"],
    ["repository-settings", "checks: [npm test]"],
    ["recipe", "services: { web: { run: serve, raedy: { http: / } } }"],
    ["recipe", "services: { Web Site: serve }"],
    ["batch", "title: No tasks"],
    ["batch", "tasks: []"],
    ["batch", "tasks: [{ id: a, promt: x }]"],
    ["batch", "fix: three\ntasks: [{ id: a, prompt: x }]"],
  ])("refuse, as Belay does, the %s %j", ([kind, source]) => {
    expect(verdicts(kind, source)).toEqual({ belay: false, schema: false });
  });
});
