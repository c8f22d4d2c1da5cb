import { grokLogin } from "../accounts.ts";
import { instructions, json, notesServer, type Setup, skill } from "./setup.ts";

export const grok: Setup = {
  signIns: {
    subscription: () => ({ files: { ".grok/auth.json": json(grokLogin()) } }),
    "API key": () => ({ env: { XAI_API_KEY: "made-up-xai-key" } }),
    none: () => ({}),
  },
  files: (place) => ({
    ".grok/config.toml": `[mcp_servers.notes]
command = "node"
args = ["${notesServer(place)}"]
env = { SHELF = "\${NOTES_SHELF}" }

[marketplace]
default_skills_installs_purged = true
`,
    ".grok/trusted_folders.toml": `[folders."${place.repository}"]\ntrusted = true\ndecided_at = 1\n`,
    ".grok/AGENTS.md": instructions("grok"),
    ".grok/skills/habit-grok-skill/SKILL.md": skill("grok"),
  }),
};
