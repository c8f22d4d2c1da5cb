import type { Profile } from "../profile.ts";
import { ANTHROPIC, AWS, CONFIG_FOLDERS, GOOGLE } from "../variables.ts";

export const opencode: Profile = {
  id: "opencode",
  aliases: [],
  label: "OpenCode",
  tier: "native",
  adapter: "http-server",
  command: "opencode",
  args: ["serve"],
  identity: { args: ["serve", "--help"], patterns: [/headless opencode server/, /--hostname/, /--port/] },
  environment: {
    id: "belay/opencode-environment@v1",
    names: [
      ...["OPENCODE_CONFIG*", "OPENCODE_CONFIG_DIR*", "OPENCODE_CONFIG_CONTENT*", "OPENCODE_DISABLE_MODELS_FETCH"],
      ...["OPENAI_API_KEY*", "OPENAI_BASE_URL", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"],
      ...["AZURE_OPENAI_API_KEY*", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_VERSION", "AZURE_OPENAI_DEPLOYMENT"],
      ...["AZURE_CLIENT_ID*", "AZURE_CLIENT_SECRET*", "AZURE_TENANT_ID*", "AZURE_FEDERATED_TOKEN_FILE*"],
      ...["XAI_API_KEY*", "GROK_API_KEY*", "XAI_BASE_URL"],
      ...ANTHROPIC,
      ...AWS,
      ...GOOGLE,
      ...CONFIG_FOLDERS,
    ],
  },
  guardedPaths: ["opencode.json", "opencode.jsonc", ".opencode"],
  unasked: "reading or searching the worktree, or starting the plugins, tool servers and formatters of its settings",
  onReject: "ends the turn",
  liveUsage: ["tokens", "cost"],
  install: "run `npm install -g opencode-ai`",
  signIn: "run `opencode auth login`, or set a provider's API key",
};
