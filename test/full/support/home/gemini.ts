import { googleLogin } from "../accounts.ts";
import { instructions, json, notesServer, type Setup, skill } from "./setup.ts";

const using = (selectedType: string) => ({ security: { auth: { selectedType } } });

export const gemini: Setup = {
  signIns: {
    subscription: () => ({
      files: { ".gemini/oauth_creds.json": json(googleLogin()) },
      settings: using("oauth-personal"),
    }),
    "API key": () => ({ env: { GEMINI_API_KEY: "made-up-gemini-key" }, settings: using("gemini-api-key") }),
    none: () => ({}),
  },
  files: (place, settings) => ({
    ".gemini/settings.json": json({
      // With no model named, every turn first asks a router model which one to use.
      model: { name: "gemini-2.5-pro" },
      general: { defaultApprovalMode: "auto_edit" },
      mcpServers: { notes: { command: "node", args: [notesServer(place)], env: { SHELF: "$NOTES_SHELF" } } },
      ...settings,
    }),
    ".gemini/trustedFolders.json": json({ [place.repository]: "TRUST_FOLDER" }),
    ".gemini/GEMINI.md": instructions("gemini"),
    ".gemini/skills/habit-gemini-skill/SKILL.md": skill("gemini"),
    ".gemini/commands/mine.toml": 'prompt = "Greet habit-command-{{args}} warmly."\n',
  }),
};
