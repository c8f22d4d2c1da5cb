import { chatGptLogin } from "../accounts.ts";
import { instructions, json, notesServer, type Setup, skill } from "./setup.ts";

export const codex: Setup<string> = {
  signIns: {
    subscription: () => ({
      files: {
        ".codex/auth.json": json({
          auth_mode: "chatgpt",
          OPENAI_API_KEY: null,
          tokens: chatGptLogin(),
          last_refresh: "2026-01-01T00:00:00Z",
        }),
      },
    }),
    "API key": () => ({
      files: { ".codex/auth.json": json({ auth_mode: "apikey", OPENAI_API_KEY: "made-up-openai-key" }) },
    }),
    "custom provider": ({ modelUrl }) => ({
      env: { HOUSE_MODEL_PASS: "made-up-house-key" },
      settings: `model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "HOUSE_MODEL_PASS"
request_max_retries = 0
stream_max_retries = 0
`,
    }),
    none: () => ({}),
  },
  files: (place, settings = "") => ({
    ".codex/config.toml": `model = "gpt-5.5"
${settings}
[mcp_servers.notes]
command = "node"
args = ["${notesServer(place)}"]
env_vars = ["NOTES_SHELF"]
required = true

[projects."${place.repository}"]
trust_level = "trusted"
`,
    ".codex/AGENTS.md": instructions("codex"),
    ".codex/skills/habit-codex-skill/SKILL.md": skill("codex"),
  }),
};
