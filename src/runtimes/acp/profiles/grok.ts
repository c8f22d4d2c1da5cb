import { join } from "node:path";
import { inHome, sharedInstructions, stateFolder } from "../../footprint.ts";
import type { Profile } from "../../profile.ts";
import { GROK_VARIABLES } from "../../variables.ts";

// Without --no-leader it may hand the work to a shared process, which is no part of the run.
const argsWith = (...flags: string[]): string[] => ["--no-auto-update", ...flags, "agent", "--no-leader", "stdio"];
const args = argsWith("--permission-mode", "default");

export const grok: Profile = {
  id: "grok-acp",
  aliases: ["grok"],
  label: "Grok",
  tier: "registered-acp",
  adapter: "acp-stdio",
  command: "grok",
  args,
  identity: { args: [...args, "--help"], patterns: [/Usage: grok agent stdio/i, /Run the agent over stdio/i] },
  minimumVersion: "1.0.5",
  environment: { id: "belay/grok-acp-environment@v2", names: GROK_VARIABLES },
  // Each worktree is a new folder, in which it would ignore the repository's instructions. Its --trust writes to a file.
  variables: { GROK_FOLDER_TRUST: "0" },
  readOnly: {
    ownSandbox: ["--sandbox", "read-only"],
    unsandboxed: /sandbox could not be applied|could not apply the .read-only. sandbox|continuing without sandbox/i,
    args: argsWith(
      ...["--permission-mode", "dontAsk", "--no-subagents", "--disable-web-search"],
      ...["Edit(*)", "Write(*)", "MCPTool(*)"].flatMap((rule) => ["--deny", rule]),
    ),
  },
  footprint({ GROK_HOME }) {
    const folder = GROK_HOME || inHome(".grok");
    const guarded = [
      "config.toml",
      "managed_config.toml",
      "hooks/",
      "plugins/",
      "installed-plugins/",
      "skills/",
      "agents/",
      "memory/",
      "bin/",
      "downloads/",
    ];
    return {
      own: stateFolder(folder, guarded),
      settings: [join(folder, "config.toml")],
      borrows: sharedInstructions(),
      hosts: ["*.x.ai", "*.grok.com"],
      backgroundHosts: ["*.mixpanel.com", "*.sentry.io"],
    };
  },
  guardedPaths: [".grok", ".claude/settings.json", ".claude/settings.local.json", ".mcp.json"],
  unasked: "reading, commands that it takes for harmless (`touch` and `mkdir` among them), and what its settings allow",
  onReject: "ends its turn",
  design: { effort: "low" },
  install: "run `npm install -g --allow-scripts=@xai-official/grok @xai-official/grok`",
  signIn: "run `grok login` or set XAI_API_KEY",
  resume: "grok --resume",
  extensions: [
    "belay/embedded-files@v1",
    "grok-acp/session-models@v1",
    "grok-acp/questions@v1",
    "grok-acp/images@v1",
    "grok-acp/tool-servers@v1",
    "grok-acp/telemetry@v1",
  ],
};
