import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { payloads } from "../support/cli.ts";
import { filesHolding } from "../support/scratch.ts";
import { claude, codex, gemini, grok, opencode } from "./support/agents.ts";
import { withCodexAcp } from "./support/codex-acp.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

it.for([
  { name: "Claude", agent: claude, login: ".claude/.credentials.json" },
  { name: "Codex", agent: codex, login: ".codex/auth.json" },
  { name: "OpenCode", agent: opencode, login: ".local/share/opencode/auth.json" },
  { name: "Grok", agent: grok, login: ".grok/auth.json" },
  { name: "Gemini CLI", agent: gemini, login: ".gemini/oauth_creds.json" },
])(
  "says how to sign in to $name when its login can no longer be refreshed",
  { timeout: 300_000 },
  async ({ agent, login }) => {
    const world = await withAgent({ ...agent, signIn: "subscription" }, [{ say: "Signed in." }]);
    const file = join(world.env.HOME, login);
    const spent = "made-up-refresh-spent";
    writeFileSync(file, readFileSync(file, "utf8").replace(/made-up-(google-refresh|refresh-[\w-]+)/, spent));
    world.accounts.service({ address: "/token", body: spent });
    const { json } = await world.belay("run", "work", "--json");
    // An agent that asks before it speaks the protocol is refused before there is a run.
    expect(json.error ?? json.run.error).toMatchObject({
      code: "sign-in-required",
      hint: expect.stringMatching(/sign in|login/),
    });
  },
);

it("signs Codex's ACP adapter in with a listed key, for each run, and does not make that the user's login", async () => {
  // It may also ask the model for a title.
  const world = await withCodexAcp("none", Array(4).fill({ say: "Signed in." }));
  expect(await world.json("runtimes", "codex-acp")).toMatchObject([{ problem: { code: "sign-in-required" } }]);

  const key = "made-up-openai-key";
  const before = world.ownFiles();
  world.env.OPENAI_API_KEY = key;
  const { id, run } = await world.json("run", "remember persimmon");
  expect(run).toMatchObject({ state: "completed", reply: "Signed in." });
  expect((await world.json("send", id, "more")).run.state).toBe("completed");
  expect(world.internet.calls.findLast(({ body }) => body.includes("persimmon"))).toMatchObject({
    address: "api.openai.com/v1/responses",
    credential: key,
  });
  expect({
    hasLogin: existsSync(join(world.env.HOME, ".codex/auth.json")),
    // Codex copies its whole environment there for a session's commands, however it is signed in.
    holdingKey: filesHolding(world.env.HOME, key).filter((path) => !path.includes("/shell_snapshots/")),
    settings: world.ownFiles(),
    unknown: payloads(await world.events(id), "agent.unknown"),
  }).toEqual({ hasLogin: false, holdingKey: [], settings: before, unknown: [] });
}, 300_000);
