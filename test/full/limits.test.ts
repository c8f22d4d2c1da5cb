import { describe, expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { filesHolding, writeFiles } from "../support/scratch.ts";
import { ACCOUNT } from "./support/accounts.ts";
import { claude, codex, copilot, gemini, grok, opencode } from "./support/agents.ts";
import { configure, withCodexAcp } from "./support/codex-acp.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { leftOver, withAgent } from "./support/real-world.ts";

requireRealAgents();

const inTwoHours = () => Math.round(Date.now() / 1000) + 7200;

// Qwen Code is not here: it waits a limit out without a word, as the manual says.
describe.for([
  { name: "Claude", agent: claude, tellsReset: true },
  { name: "Codex", agent: codex, tellsReset: true },
  { name: "OpenCode", agent: opencode, tellsReset: true },
  { name: "Gemini CLI", agent: gemini, tellsReset: true },
  { name: "Copilot", agent: copilot, tellsReset: true },
  { name: "Grok", agent: grok, tellsReset: false },
])("$name", ({ agent, tellsReset }) => {
  it("names a used-up quota, gets past a brief limit on a retry, and leaves nothing of the account", async () => {
    const quotaResetsAt = inTwoHours();
    const world = await withAgent(agent, [{ error: 429, quotaResetsAt }]);
    configure(world, { timeouts: { startup: "90s", rateLimit: "20s" } });
    const { code, json } = await world.belay("run", "work", "--json");
    const { id, run } = json;
    expect({ code, run, left: leftOver(run.id) }).toMatchObject({
      code: 1,
      run: { state: "failed", error: { code: "usage-limit" } },
      left: [],
    });
    const isOnTime = Math.abs(Date.parse(run.error.resetsAt) / 1000 - quotaResetsAt) < 60;
    expect(isOnTime, `the reset in ${JSON.stringify(run.error)}`).toBe(tellsReset);

    world.model.replace({ error: 429 }, { say: "The rate limit was exceeded, so I waited." });
    expect((await world.json("retry", id)).run).toMatchObject({ state: "completed", error: null });
    expect({
      unknown: payloads(await world.events(id), "agent.unknown"),
      account: Object.values(ACCOUNT).flatMap((detail) => filesHolding(world.home, detail)),
    }).toEqual({ unknown: [], account: [] });
  }, 300_000);
});

it("fails a turn that Codex's ACP adapter ends normally after a 429", async () => {
  const world = await withCodexAcp("API key", [{ error: 429 }]);
  expect((await world.json("run", "work")).run).toMatchObject({ state: "failed", error: { code: "usage-limit" } });
}, 300_000);

it("gives the cause when OpenCode reports it only after its session is idle", async () => {
  const world = await withAgent(opencode, [{ say: "Never asked." }]);
  configure(world, { sandbox: { mode: "off" } });
  // It fails on a file where it keeps a folder.
  writeFiles(world.env.HOME, { ".local/share/opencode/snapshot": "" });
  expect((await world.json("run", "work")).run.error).toMatchObject({
    code: "agent-error",
    message: expect.stringContaining("opencode/snapshot"),
  });
}, 300_000);
