import { join } from "node:path";
import { inHome, readSettingsText, sharedInstructions, stateFolder } from "../footprint.ts";
import { MODEL_HOSTS } from "../model-hosts.ts";
import type { Profile } from "../profile.ts";
import { OPENCODE_VARIABLES } from "../variables.ts";

export const SETTINGS_FILES = ["opencode.json", "opencode.jsonc"];
export const USER_FILES = ["config.json", ...SETTINGS_FILES];

export const opencode: Profile = {
  id: "opencode",
  aliases: [],
  label: "OpenCode",
  tier: "native",
  adapter: "http-server",
  command: "opencode",
  args: ["serve"],
  identity: { args: ["serve", "--help"], patterns: [/headless opencode server/, /--hostname/, /--port/] },
  minimumVersion: "1.15.0",
  environment: { id: "belay/opencode-environment@v2", names: OPENCODE_VARIABLES },
  readOnly: { args: ["serve", "--pure"] },
  footprint({ XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME, OPENCODE_CONFIG, OPENCODE_CONFIG_CONTENT = "" }) {
    const config = join(XDG_CONFIG_HOME || inHome(".config"), "opencode");
    const settings = [
      ...USER_FILES.map((name) => join(config, name)),
      ...(OPENCODE_CONFIG?.startsWith("/") ? [OPENCODE_CONFIG] : []),
    ];
    return {
      own: [
        { path: config, access: "read" },
        // Its snapshots are Git directories, whose settings can start programs.
        ...stateFolder(join(XDG_DATA_HOME || inHome(".local", "share"), "opencode"), ["bin/"], ["snapshot/"]),
        ...stateFolder(join(XDG_STATE_HOME || inHome(".local", "state"), "opencode")),
      ],
      settings,
      definitions: () => `${readSettingsText(settings)}\n${OPENCODE_CONFIG_CONTENT}`,
      references: ["braces"],
      borrows: sharedInstructions(),
      hosts: ["opencode.ai", "*.opencode.ai", ...MODEL_HOSTS],
      backgroundHosts: ["models.dev"],
      clouds: true,
    };
  },
  guardedPaths: ["opencode.json", "opencode.jsonc", ".opencode"],
  unasked: "reading or searching the worktree, or starting the plugins, tool servers and formatters of its settings",
  onReject: "ends the turn",
  liveUsage: ["tokens", "cost"],
  install: "run `npm install -g --allow-scripts=opencode-ai opencode-ai`",
  signIn: "run `opencode auth login`, or set a provider's API key",
  resume: "opencode --session",
};
