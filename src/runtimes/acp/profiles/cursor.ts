import { join } from "node:path";
import { inHome, stateFolder } from "../../footprint.ts";
import type { Profile } from "../../profile.ts";
import { CURSOR_VARIABLES } from "../../variables.ts";

export const cursor: Profile = {
  id: "cursor-agent-acp",
  aliases: ["cursor"],
  label: "Cursor",
  tier: "registered-acp",
  adapter: "acp-stdio",
  // It is also installed as `agent`, but so are other programs, so that name counts only when the settings give it.
  command: "cursor-agent",
  args: ["acp"],
  identity: { args: ["help", "acp"], patterns: [/Usage: (cursor-)?agent acp|Start the Cursor Agent as an ACP/i] },
  environment: { id: "belay/cursor-agent-acp-environment@v2", names: CURSOR_VARIABLES },
  footprint: ({ XDG_CONFIG_HOME }) => ({
    own: [
      ...stateFolder(inHome(".cursor"), [
        "hooks.json",
        "mcp.json",
        "hooks/",
        "commands/",
        "skills/",
        "plugins/",
        "extensions/",
      ]),
      // It holds both the account and what may run unasked.
      { path: inHome(".cursor", "cli-config.json"), access: "copy", placeholder: "file" },
      ...stateFolder(join(XDG_CONFIG_HOME || inHome(".config"), "cursor")),
    ],
    settings: [inHome(".cursor", "mcp.json")],
    hosts: ["*.cursor.sh", "cursor.com", "*.cursor.com"],
    keychain: true,
  }),
  readOnly: { requiredControls: { mode: "ask" } },
  guardedPaths: [".cursor/cli.json", ".cursor/hooks.json", ".cursor/mcp.json"],
  unasked: "what its own permission settings allow",
  onReject: "has an effect that was not tested",
  install: "install the Cursor CLI",
  signIn: "run `cursor-agent login` or set CURSOR_API_KEY",
  resume: "cursor-agent --resume",
  extensions: [
    "cursor-agent-acp/model-picker@v1",
    "cursor-agent-acp/requests@v1",
    "cursor-agent-acp/plan-limit@v1",
    "cursor-agent-acp/tool-identity@v1",
  ],
};
