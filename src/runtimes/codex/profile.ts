import { join } from "node:path";
import { inHome, stateFolder } from "../footprint.ts";
import type { Profile } from "../profile.ts";
import { CODEX_VARIABLES } from "../variables.ts";

export const codex: Profile = {
  id: "codex",
  aliases: [],
  label: "Codex",
  tier: "native",
  adapter: "app-server",
  command: "codex",
  args: ["app-server"],
  identity: { args: ["app-server", "--help"], patterns: [/Usage: codex\S* app-server/, /generate-ts/] },
  minimumVersion: "0.170.0",
  environment: { id: "belay/codex-environment@v2", names: CODEX_VARIABLES },
  footprint({ CODEX_HOME }) {
    const folder = CODEX_HOME || inHome(".codex");
    const guarded = [
      "config.toml",
      "hooks.json",
      ".env",
      "AGENTS.md",
      "AGENTS.override.md",
      "rules/",
      "skills/",
      "plugins/",
      "prompts/",
      "memories/",
      "packages/",
    ];
    return {
      own: stateFolder(folder, guarded, ["shell_snapshots/", "tmp/", ".tmp/"]),
      settings: [join(folder, "config.toml")],
      references: ["keys"],
      variableFiles: [join(folder, ".env")],
      hosts: ["api.openai.com", "auth.openai.com", "chatgpt.com"],
      backgroundHosts: ["ab.chatgpt.com", "api.github.com"],
      preferences: ["com.openai.codex"],
      clouds: true,
    };
  },
  guardedPaths: [".codex"],
  unasked:
    "searching the web, viewing an image, typing into a command that you approved, calling an MCP tool that is " +
    "marked read-only, or running a command that your own Codex rules allow",
  onReject: "is reported to the model, and the turn goes on",
  liveUsage: ["tokens"],
  install: "run `npm install -g @openai/codex`",
  signIn: "run `codex login`",
  resume: "codex resume",
};
