import { claudeLogin } from "../accounts.ts";
import { COMMAND, instructions, json, notesServer, type Setup, skill } from "./setup.ts";

export const claude: Setup = {
  signIns: {
    subscription: () => ({ files: { ".claude/.credentials.json": json({ claudeAiOauth: claudeLogin() }) } }),
    "API key": () => ({ env: { ANTHROPIC_API_KEY: "made-up-anthropic-key" } }),
    "custom provider": ({ modelUrl }) => ({
      settings: { env: { ANTHROPIC_BASE_URL: modelUrl, ANTHROPIC_AUTH_TOKEN: "made-up-gateway-token" } },
    }),
    Vertex: () => ({
      env: { CLAUDE_CODE_USE_VERTEX: "1", CLOUD_ML_REGION: "global", ANTHROPIC_VERTEX_PROJECT_ID: "made-up-project" },
      files: {
        ".config/gcloud/application_default_credentials.json": json({
          type: "authorized_user",
          client_id: "made-up-client",
          client_secret: "made-up-client-secret",
          refresh_token: "made-up-google-refresh",
        }),
      },
    }),
    none: () => ({}),
  },
  files: (place, settings) => ({
    ".claude/settings.json": json({ model: "sonnet", ...settings }),
    ".claude/CLAUDE.md": instructions("claude"),
    ".claude/skills/habit-claude-skill/SKILL.md": skill("claude"),
    ".claude/commands/mine.md": COMMAND,
    ".claude.json": json({
      hasCompletedOnboarding: true,
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude fills it in.
      mcpServers: { notes: { command: "node", args: [notesServer(place)], env: { SHELF: "${NOTES_SHELF}" } } },
      projects: { [place.repository]: { hasTrustDialogAccepted: true } },
    }),
  }),
  // A request for a suggestion carries the main loop's tools, so it would take a step of the script.
  env: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false" },
};
