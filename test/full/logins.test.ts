// Every way of signing in, from behind a company's proxy that has a password and a private CA.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { filesHolding, writeFiles } from "../support/scratch.ts";
import { ACCOUNT } from "./support/accounts.ts";
import { claude, codex, copilot, MAIN_AGENTS, opencode, REAL_AGENTS } from "./support/agents.ts";
import { SETUPS } from "./support/home/index.ts";
import { PROXY_PASSWORD, PROXY_URL } from "./support/internet.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const hello = { say: "Hello." };
const edit = (path: string, change: (text: string) => string) =>
  writeFiles("/", { [path]: change(readFileSync(path, "utf8")) });

describe.for(REAL_AGENTS)("$id", (agent) => {
  const signIns = Object.keys(SETUPS[agent.id].signIns).filter((name) => name !== "none");

  it.for(signIns)("is ready and takes a turn with its %s, of which Belay keeps nothing", async (signIn) => {
    const world = await withAgent({ ...agent, signIn }, [hello]);
    expect(await world.json("runtimes", agent.id)).toMatchObject([{ status: "ready" }]);
    expect((await world.json("run", "hello")).run).toMatchObject({ reply: "Hello.", error: null, confined: true });
    const details = ["made-up-", ...Object.values(ACCOUNT), ...world.accounts.issued];
    expect(details.filter((text) => filesHolding(world.home, text).length > 0)).toEqual([]);
  });

  it("is not ready when nobody is signed in", async () => {
    const world = await withAgent({ ...agent, signIn: "none" }, []);
    expect(await world.json("runtimes", agent.id)).toMatchObject([
      { status: "found", problem: { code: "sign-in-required" } },
    ]);
  });
});

// The logins of Copilot and Qwen Code do not expire.
it.for(MAIN_AGENTS)("$id refreshes a token inside its sandbox, and the user stays signed in", async (agent) => {
  const world = await withAgent({ ...agent, signIn: "subscription" }, [hello, hello]);
  // The probe runs in the open, so it comes first and the login expires after it.
  await world.belay("run", "hello", "--dry-run");
  world.expireLogin();
  const before = world.accounts.issued.length;
  expect((await world.json("run", "hello")).run).toMatchObject({ state: "completed" });
  expect(world.accounts.issued.length).toBeGreaterThan(before);
  expect(await world.directly("hello")).toMatchObject({ code: 0, stdout: expect.stringContaining("Hello.") });
});

it("keeps every GitHub token from Copilot's commands", async () => {
  const world = await withAgent({ ...copilot, signIn: "token" }, [{ shell: "env > seen.txt" }, hello]);
  Object.assign(world.env, { GH_TOKEN: "gho_made-up-broad", GITHUB_TOKEN: "gho_made-up-broader" });
  const { worktree } = await world.json("run", "hello", "--approvals", "all");
  const seen = readFileSync(join(worktree, "seen.txt"), "utf8");
  expect(seen).toContain("BELAY_RUN=");
  expect(seen).not.toMatch(/(gho|github_pat)_made-up/);
});

it.for([
  {
    agent: claude,
    files: { ".claude/settings.json": JSON.stringify({ env: { HTTPS_PROXY: PROXY_URL, NO_PROXY: "other.example" } }) },
  },
  { agent: codex, files: { ".codex/.env": `HTTPS_PROXY=${PROXY_URL}\n` } },
])("$agent.id goes through the proxy that only its own settings name", async ({ agent, files }) => {
  const world = await withAgent(agent, [{ shell: `cd; cat ${Object.keys(files)}; env` }, hello]);
  writeFiles(world.env.HOME, files);
  world.env.HTTPS_PROXY = undefined;
  const running = world.json("run", "hello");
  await world.belay("approve", (await world.pendingRequest()).id);
  expect((await running).run).toMatchObject({ reply: "Hello.", error: null });
  expect(world.model.requests[1]).toContain("OUTSIDE_HTTPS_PROXY");
  expect(world.model.requests[1]).not.toContain(PROXY_PASSWORD);
});

describe("a runtime that could open a session, but not take a turn here,", () => {
  const problemOf = async (world, agent) => (await world.json("runtimes", agent.id))[0].problem?.message;

  it("names the variable that Codex's provider lacks", async () => {
    const world = await withAgent({ ...codex, signIn: "custom provider" }, []);
    world.env.HOUSE_MODEL_PASS = undefined;
    expect(await problemOf(world, codex)).toContain("HOUSE_MODEL_PASS, which is not set");
  });

  it("names Codex's keyring", async () => {
    const world = await withAgent({ ...codex, signIn: "none" }, []);
    edit(join(world.env.HOME, ".codex/config.toml"), (text) => `cli_auth_credentials_store = "keyring"\n${text}`);
    expect(await problemOf(world, codex)).toContain("keyring");
  });

  it("names the repository's settings that it cannot read", async () => {
    const world = await withAgent(opencode, [], { "opencode.json": "{ model" });
    expect(await problemOf(world, opencode)).toContain("opencode.json does not hold valid OpenCode settings");
  });
});
