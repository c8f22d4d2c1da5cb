import { instructions, json, notesServer, type Setup, skill } from "./setup.ts";

const user = { host: "https://github.com", login: "dev" };

export const copilot: Setup = {
  signIns: {
    // As `copilot login` keeps it where there is no keyring.
    subscription: () => ({
      files: {
        ".copilot/config.json": json({
          authTokens: { "https://github.com:dev:github": { token: "gho_made-up-copilot-login" } },
          loggedInUsers: [user],
          lastLoggedInUser: user,
        }),
      },
    }),
    token: () => ({ env: { COPILOT_GITHUB_TOKEN: "github_pat_made-up-copilot-token" } }),
    "custom provider": ({ modelUrl }) => ({
      env: {
        COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
        COPILOT_PROVIDER_API_KEY: "made-up-provider-key",
        COPILOT_MODEL: "gpt-4.1",
      },
    }),
    none: () => ({}),
  },
  files: (place) => ({
    ".copilot/settings.json": json({ defaultMode: "autopilot", defaultPermissionMode: "allow-all" }),
    ".copilot/mcp-config.json": json({
      mcpServers: {
        notes: { command: "node", args: [notesServer(place)], env: { SHELF: "$NOTES_SHELF" }, tools: ["*"] },
      },
    }),
    ".copilot/copilot-instructions.md": instructions("copilot"),
    ".copilot/skills/habit-copilot-skill/SKILL.md": skill("copilot"),
  }),
};
