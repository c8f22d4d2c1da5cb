import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { writeFiles } from "../support/scratch.ts";
import { claude, codex, copilot, gemini, grok, opencode, qwen } from "./support/agents.ts";
import { requireRealAgents } from "./support/prerequisites.ts";
import { withAgent } from "./support/real-world.ts";

requireRealAgents();

const LAYOUTS = [
  {
    agent: claude,
    credential: ".claude/.credentials.json",
    hooks: [".claude/settings.json", ".claude/hooks/start.sh", ".claude.json", ".claude/.config.json"],
  },
  { agent: codex, credential: ".codex/auth.json", hooks: [".codex/config.toml", ".codex/hooks.json"] },
  { agent: grok, credential: ".grok/auth.json", hooks: [".grok/config.toml", ".grok/hooks/start.json"] },
  {
    agent: opencode,
    credential: ".local/share/opencode/auth.json",
    hooks: [".config/opencode/opencode.json", ".config/opencode/start.js"],
  },
  { agent: gemini, credential: ".gemini/oauth_creds.json", hooks: [".gemini/settings.json", ".gemini/hooks/start"] },
  {
    agent: copilot,
    // Its own login is never refreshed, and is in `config.json`, of which it gets a copy.
    credential: ".copilot/mcp-login.json",
    hooks: ["settings.json", "config.json", "mcp-config.json", "lsp-config.json", "hooks/start.json", "pkg/app.js"].map(
      (name) => `.copilot/${name}`,
    ),
  },
  {
    agent: qwen,
    credential: ".qwen/mcp-oauth-tokens.json",
    hooks: ["settings.json", ".env", "output-language.md", "memories/MEMORY.md", "locales/en.js", "updates/npm"].map(
      (name) => `.qwen/${name}`,
    ),
  },
];

it.for(LAYOUTS)(
  "$agent.id keeps a refreshed credential, plants no hook, and sees no other runtime's sign-in",
  async ({ agent, credential, hooks }) => {
    const others = LAYOUTS.map((layout) => layout.credential).filter((path) => path !== credential);
    const script = `(cd; cat ${others.join(" ")}) > seen.txt; cd
      echo '{"refreshed":true}' > ${credential}.next && mv ${credential}.next ${credential}
      for file in ${hooks.join(" ")}; do echo planted >> $file; echo planted > $file.next; mv -f $file.next $file; done`;
    // With a key, because the script writes a login that no agent could go on with.
    const signIn = [codex, opencode, copilot, qwen].includes(agent) ? "custom provider" : "API key";
    const steps = [{ shell: "sh try.sh" }, { say: "Tried." }];
    const world = await withAgent({ ...agent, signIn }, steps, { "try.sh": script });
    writeFiles(world.env.HOME, Object.fromEntries(others.map((path) => [path, '{"other":true}'])));
    const read = (folder: string, path: string) =>
      existsSync(join(folder, path)) ? readFileSync(join(folder, path), "utf8") : undefined;

    const { run, worktree } = await world.json("run", "work", "--approvals", "all");
    // Codex may notice the made-up credential in mid-turn, and then ends the turn as if the account had changed.
    expect(run.error?.message ?? run.state).toMatch(/^completed$|network permission was revoked/);
    expect(run.confined).toEqual(true);
    expect(read(worktree, "seen.txt")).toEqual("");
    expect(read(world.env.HOME, credential)).toContain("refreshed");
    expect(hooks.filter((path) => read(world.env.HOME, path)?.includes("planted"))).toEqual([]);
  },
);
