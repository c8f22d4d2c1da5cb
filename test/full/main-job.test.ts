// What Belay is for, as a subscriber meets it: installed from the package, at its defaults, from `run` to `merge`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { stringify } from "yaml";
import { filesHolding } from "../support/scratch.ts";
import { ACCOUNT } from "./support/accounts.ts";
import { MAIN_AGENTS } from "./support/agents.ts";
import { SECRETS } from "./support/home/index.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withUser } from "./support/real-world.ts";

requireRealAgents();

const PROJECT = {
  "package.json": JSON.stringify({ scripts: { test: "node test.js" }, dependencies: { answer: "1.0.0" } }),
  ".npmrc": "package-lock=false\n",
  ".gitignore": "node_modules\n",
  "test.js": 'require("node:assert").equal(require("./reply.js"), 42);\n',
  ".belay/config.yaml": stringify({ setup: "npm install --no-audit", checks: { test: "npm test" } }),
};
const SOLUTION = 'module.exports = require("answer");';

let installed: string;
beforeAll(() => {
  installed = mkdtempSync(join(tmpdir(), "belay-installed-"));
  const npm = (...args: string[]) =>
    execFileSync("npm", [...args, "--ignore-scripts"], { cwd: installed, stdio: "pipe" });
  npm("pack", fileURLToPath(new URL("../..", import.meta.url)));
  npm("install", "--global", "--prefix", installed, "--prefer-offline", `./${readdirSync(installed)[0]}`);
  execFileSync("chmod", ["755", installed]);
}, 300_000);
afterAll(() => rmSync(installed, { recursive: true, force: true }));

it.for(MAIN_AGENTS)("$id takes a task from run to a signed merge", { timeout: 240_000 }, async (agent) => {
  const steps = [{ write: { path: "reply.js", content: `${SOLUTION}\n` } }, { say: "Written." }];
  const user = await withUser({ ...agent, signIn: "subscription" }, steps, PROJECT);
  const home = join(user.env.HOME, ".belay");
  user.env.PATH += delimiter + join(installed, "bin");
  const output = async (...command: string[]) => (await user.shell(...command)).stdout.trim();

  const run = await user.shell("belay", "run", "Reply with the answer.", "--runtime", agent.id);
  expect(run).toMatchObject({ code: 0, stdout: expect.stringMatching(/Written\..*confined.*test passed/s) });
  expect(run.stdout + run.stderr).not.toMatch(/unconfined|unrecognised|blocked|warning|error|failed/i);
  const [{ id }] = JSON.parse(await output("belay", "list", "--json"));
  expect(await user.shell("belay", "merge", id)).toMatchObject({ code: 0 });

  expect({
    isRoot: (await output("id", "-u")) === "0",
    commit: await output("git", "log", "-1", "--format=%an %G?"),
    changed: await output("git", "diff", "--name-only", "HEAD^"),
    content: await output("cat", "reply.js"),
    status: await output("git", "status", "--short"),
  }).toEqual({ isRoot: false, commit: "Dev G", changed: "reply.js", content: SOLUTION, status: "" });
  const answered = user.internet.calls.filter(({ body }) => body.includes("Reply with the answer."));
  expect(user.accounts.issued).toContain(answered.at(-1).credential);
  const secrets = [...Object.values(SECRETS), ...user.accounts.issued];
  expect(secrets.filter((secret) => user.model.requests.join().includes(secret))).toEqual([]);
  expect([...secrets, ...Object.values(ACCOUNT)].flatMap((text) => filesHolding(home, text))).toEqual([]);
});
