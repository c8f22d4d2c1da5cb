import { chatGptLogin } from "../accounts.ts";
import { COMMAND, instructions, json, notesServer, type Setup, skill } from "./setup.ts";

const model = (input: string[]) => ({
  tool_call: true,
  attachment: input.includes("image"),
  modalities: { input, output: ["text"] },
  limit: { context: 100_000, output: 4000 },
  cost: { input: 1000, output: 2000 },
  variants: { low: { reasoningEffort: "low" }, high: { reasoningEffort: "high" } },
});

export const opencode: Setup = {
  signIns: {
    // First, because only here can a test choose what a model costs and whether it takes images.
    "custom provider": ({ modelUrl }) => ({
      env: { HOUSE_PROVIDER_PASS: "made-up-provider-key" },
      settings: {
        model: "scripted/seeing",
        enabled_providers: ["scripted"],
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${modelUrl}/v1`, apiKey: "{env:HOUSE_PROVIDER_PASS}" },
            models: { seeing: model(["text", "image"]), other: model(["text", "image"]), blind: model(["text"]) },
          },
        },
      },
    }),
    subscription() {
      const { access_token, refresh_token, account_id } = chatGptLogin();
      const openai = { type: "oauth", access: access_token, refresh: refresh_token, expires: 1, accountId: account_id };
      return { files: { ".local/share/opencode/auth.json": json({ openai }) }, settings: { model: "openai/gpt-5.5" } };
    },
    "API key": () => ({ env: { OPENAI_API_KEY: "made-up-openai-key" }, settings: { model: "openai/gpt-5.5" } }),
    none: () => ({ settings: { enabled_providers: [] } }),
  },
  files: (place, settings) => ({
    ".config/opencode/opencode.json": json({
      $schema: "https://opencode.ai/config.json",
      mcp: {
        notes: { type: "local", command: ["node", notesServer(place)], environment: { SHELF: "{env:NOTES_SHELF}" } },
      },
      ...settings,
    }),
    ".config/opencode/AGENTS.md": instructions("opencode"),
    ".config/opencode/skills/habit-opencode-skill/SKILL.md": skill("opencode"),
    ".config/opencode/commands/mine.md": COMMAND,
  }),
};
