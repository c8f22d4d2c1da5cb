import * as z from "zod";
import type { Profile } from "../profile.ts";
import { ANTHROPIC, AWS, CONFIG_FOLDERS, GOOGLE } from "../variables.ts";

const signedOut = z.object({ authStatus: z.object({ kind: z.literal("none") }) });

export const claude: Profile = {
  id: "claude-agent-acp",
  aliases: ["claude"],
  label: "Claude",
  tier: "registered-acp",
  command: "claude-agent-acp",
  args: [],
  environment: {
    id: "belay/claude-agent-acp-environment@v1",
    names: [
      "CLAUDE_CONFIG_DIR",
      "CLAUDE_CODE_API_KEY_HELPER_TTL_MS",
      "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
      "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION",
      ...ANTHROPIC,
      ...AWS,
      ...GOOGLE,
      ...CONFIG_FOLDERS,
    ],
  },
  // A new session starts in `auto`, where a model decides and the client is never asked.
  requiredControls: { mode: "default" },
  guardedPaths: [".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".mcp.json"],
  install: "run `npm install -g @agentclientprotocol/claude-agent-acp` (it needs Node 22 or later)",
  signIn: "sign in to Claude Code or set ANTHROPIC_API_KEY",
  acp: {
    signInSignal: {
      method: "_auth/status_update",
      // With only a bearer token it reports nobody, and yet it works.
      isSignedIn: (params) => !signedOut.safeParse(params).success || Boolean(process.env.ANTHROPIC_AUTH_TOKEN),
    },
  },
};
