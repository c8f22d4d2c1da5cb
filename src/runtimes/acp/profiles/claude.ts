import { join } from "node:path";
import { stateFolder } from "../../footprint.ts";
import type { Profile } from "../../profile.ts";
import { CLAUDE_VARIABLES } from "../../variables.ts";
import { claudePlaces, projectRules } from "./claude-places.ts";
import { claudeDefinitions } from "./claude-settings.ts";

/** What the user's company has set for them. */
const MANAGED_SETTINGS = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"].map((folder) =>
  join(folder, "managed-settings.json"),
);

export const claude: Profile = {
  id: "claude-agent-acp",
  aliases: ["claude"],
  label: "Claude",
  tier: "registered-acp",
  adapter: "acp-stdio",
  command: "claude-agent-acp",
  args: [],
  identity: { args: ["--cli", "--help"], patterns: [/Usage: claude/i] },
  minimumVersion: "0.85.0",
  environment: { id: "belay/claude-agent-acp-environment@v2", names: CLAUDE_VARIABLES },
  overridingVariables: { effort: "CLAUDE_CODE_EFFORT_LEVEL" },
  // A new session starts in `auto`, where a model decides and the client is never asked.
  requiredControls: { mode: "default" },
  readOnly: { requiredControls: { mode: "plan" } },
  temporary: ["CLAUDE_CODE_TMPDIR"],
  footprint(env, work) {
    const { folder, stateFile, olderStateFile } = claudePlaces(env);
    const settings = [join(folder, "settings.json"), ...MANAGED_SETTINGS];
    const guarded = [
      "settings.json",
      "settings.local.json",
      "CLAUDE.md",
      "hooks/",
      "plugins/",
      "commands/",
      "agents/",
      "skills/",
      "rules/",
      "local/",
    ];
    // Other sessions source the first two, and the rest lead to an editor, to other sessions and to older settings.
    const fresh = ["shell-snapshots/", "session-env/", "ide/", "sessions/", "backups/"];
    return {
      own: [
        ...stateFolder(folder, guarded, fresh),
        ...projectRules(folder, work),
        // What it keeps of the user's work in all projects.
        ...["file-history", "paste-cache", "plans", "debug"].map((name) => ({
          path: join(folder, name),
          access: "fresh" as const,
        })),
        { path: join(folder, "history.jsonl"), access: "hide" },
        // A copy, because the file also says which tool servers to start.
        { path: stateFile, access: "copy", placeholder: "file" },
        { path: olderStateFile, access: "copy", keepMissing: true },
      ],
      settings,
      variableFiles: settings,
      instructions: [join(folder, "CLAUDE.md")],
      definitions: (repository) => claudeDefinitions(env, repository),
      hosts: ["api.anthropic.com", "console.anthropic.com", "platform.claude.com", "claude.ai"],
      backgroundHosts: ["statsig.anthropic.com", "downloads.claude.ai", "*.datadoghq.com", "*.sentry.io"],
      keychain: true,
      clouds: true,
    };
  },
  guardedPaths: [".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".mcp.json"],
  inherits: { names: ["CLAUDE.md", "CLAUDE.local.md"], into: ".claude/rules" },
  unasked: "reading, commands that only read, its hooks, and what its settings allow",
  onReject: "fails that step, and the turn goes on",
  design: { needsDirectories: true },
  install: "run `npm install -g @agentclientprotocol/claude-agent-acp@latest` (it needs Node 22 or later)",
  signIn: "sign in to Claude Code or set ANTHROPIC_API_KEY",
  resume: "claude --resume",
  extensions: [
    "belay/embedded-files@v1",
    "claude-agent-acp/sign-in@v2",
    "claude-agent-acp/tool-identity@v2",
    "claude-agent-acp/session@v2",
  ],
};
