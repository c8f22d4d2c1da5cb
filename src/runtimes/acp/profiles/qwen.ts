import { join } from "node:path";
import { inHome, stateFolder } from "../../footprint.ts";
import type { Profile } from "../../profile.ts";
import { QWEN_VARIABLES } from "../../variables.ts";
import { projectRules } from "./claude-places.ts";

/** What the user's company has set for them. */
const MANAGED_SETTINGS = ["/etc/qwen-code", "/Library/Application Support/QwenCode"].flatMap((folder) =>
  ["settings.json", "system-defaults.json"].map((name) => join(folder, name)),
);

export const qwen: Profile = {
  id: "qwen",
  aliases: [],
  label: "Qwen Code",
  tier: "registered-acp",
  adapter: "acp-stdio",
  command: "qwen",
  args: ["--acp"],
  identity: { args: ["--help"], patterns: [/Qwen Code/, /--acp\b/] },
  environment: { id: "belay/qwen-environment@v1", names: QWEN_VARIABLES },
  // It would otherwise start the turn before its tool servers have connected.
  variables: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" },
  requiredControls: { mode: "default" },
  readOnly: { requiredControls: { mode: "plan" } },
  footprint({ QWEN_HOME }, work) {
    const folder = QWEN_HOME?.replace(/^~(?=\/|$)/, () => inHome()) || inHome(".qwen");
    const settings = [join(folder, "settings.json"), ...MANAGED_SETTINGS];
    const variableFile = join(folder, ".env");
    const guarded = [
      "settings.json",
      "trustedFolders.json",
      "mcpApprovals.json",
      "QWEN.md",
      "AGENTS.md",
      "agents/",
      "bin/",
      "commands/",
      "extensions/",
      "hooks/",
      "locales/",
      "memories/",
      "output-styles/",
      "rules/",
      "skills/",
      "updates/",
      "workflows/",
    ];
    // These lead to an editor, to other sessions, to its chat bots and to the user's work in other projects.
    const fresh = ["ide/", "sessions/", "channels/", "file-history/", "tmp/"];
    return {
      own: [
        ...stateFolder(folder, guarded, fresh),
        // It keeps conversations and memory in folders that it names as Claude does.
        ...projectRules(folder, work),
        { path: variableFile, access: "guard", keepMissing: true },
        // An instruction, which it writes at its first start.
        { path: join(folder, "output-language.md"), access: "copy", placeholder: "file" },
      ],
      settings,
      references: ["dollar", "envKey"],
      variableFiles: [variableFile, ...settings],
      instructions: [join(folder, "QWEN.md")],
      // Where it goes when a provider has no address. Any other is named in its settings or a variable.
      hosts: ["dashscope.aliyuncs.com", "api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com"],
      backgroundHosts: ["*.rum.aliyuncs.com"],
      clouds: true,
    };
  },
  guardedPaths: [".qwen", ".mcp.json"],
  unasked: "reading, commands that only read, its hooks, and what its settings allow",
  onReject: "ends its turn",
  liveUsage: ["tokens"],
  install: "run `npm install -g @qwen-code/qwen-code`",
  signIn: "run `qwen` and sign in with /auth",
  resume: "qwen --resume",
  extensions: ["qwen/commands@v1", "qwen/questions@v1", "qwen/turns@v1", "qwen/tool-identity@v1"],
};
