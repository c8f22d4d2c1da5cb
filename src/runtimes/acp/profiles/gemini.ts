import { basename, join } from "node:path";
import type { PathRule } from "../../../model/sandbox.ts";
import { entriesOf, isAccessible } from "../../../process/paths.ts";
import type { Work } from "../../footprint.ts";
import { inHome, stateFolder } from "../../footprint.ts";
import type { Profile } from "../../profile.ts";
import { GEMINI_VARIABLES } from "../../variables.ts";

/** What the user's company has set for them. */
const MANAGED_SETTINGS = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"].flatMap((folder) =>
  ["settings.json", "system-defaults.json"].map((name) => join(folder, name)),
);

export const gemini: Profile = {
  id: "gemini",
  aliases: [],
  label: "Gemini CLI",
  tier: "registered-acp",
  adapter: "acp-stdio",
  command: "gemini",
  args: ["--acp"],
  identity: { args: ["--help"], patterns: [/Gemini CLI/, /--acp\b/], stateVariable: "GEMINI_CLI_HOME" },
  environment: { id: "belay/gemini-environment@v1", names: GEMINI_VARIABLES },
  // Each worktree is a new folder, in which it would ignore instructions and tool servers.
  variables: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
  requiredControls: { mode: "default" },
  readOnly: { requiredControls: { mode: "plan" } },
  footprint({ GEMINI_CLI_HOME }, work) {
    const folder = join(GEMINI_CLI_HOME || inHome(), ".gemini");
    const variableFile = join(folder, ".env");
    const guarded = [
      "settings.json",
      "trustedFolders.json",
      "GEMINI.md",
      "acknowledgments/",
      "agents/",
      "bin/",
      "commands/",
      "extensions/",
      "hooks/",
      "policies/",
      "skills/",
    ];
    return {
      own: [
        ...stateFolder(folder, guarded),
        ...othersCheckpoints(join(folder, "history"), work),
        // An empty one would hide the `.env` in the user's home from it.
        { path: variableFile, access: "guard", keepMissing: true },
        // A copy, because it records each hook of a repository there as it starts it.
        { path: join(folder, "trusted_hooks.json"), access: "copy", placeholder: "file" },
        ...memoriesIn(join(folder, "tmp")),
      ],
      settings: [join(folder, "settings.json"), ...MANAGED_SETTINGS],
      references: ["dollar"],
      variableFiles: [variableFile],
      instructions: [join(folder, "GEMINI.md")],
      hosts: ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
      // Its telemetry, and its look at the account's name.
      backgroundHosts: ["play.googleapis.com", "www.googleapis.com"],
      keychain: true,
      clouds: true,
    };
  },
  guardedPaths: [".gemini"],
  unasked: "reading, commands that only read, its hooks, and what its settings and policies allow",
  onReject: "fails that step, and the turn goes on",
  install: "run `npm install -g @google/gemini-cli`",
  signIn: "run `gemini` and sign in, or set GEMINI_API_KEY",
  resume: "gemini --resume",
};

/** What it remembers of each project, which gives orders to later sessions there. */
function memoriesIn(projects: string): PathRule[] {
  return entriesOf(projects)
    .map(({ name }) => join(projects, name, "memory"))
    .filter((path) => isAccessible(path, "read"))
    .map((path) => ({ path, access: "guard" }));
}

/** Git repositories that hold the files of the user's other projects. Each is named after its project's folder. */
function othersCheckpoints(history: string, work: Work | undefined): PathRule[] {
  const own = work?.folders.map((folder) => basename(folder)) ?? [];
  return entriesOf(history)
    .filter(({ name }) => !own.includes(name) && isAccessible(join(history, name, ".git"), "read"))
    .map(({ name }) => ({ path: join(history, name), access: "hide" }));
}
