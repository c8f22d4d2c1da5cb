import type { Launcher } from "../model/manifest.ts";
import { claude } from "./acp/profiles/claude.ts";
import { copilot } from "./acp/profiles/copilot.ts";
import { cursor } from "./acp/profiles/cursor.ts";
import { gemini } from "./acp/profiles/gemini.ts";
import { grok } from "./acp/profiles/grok.ts";
import { qwen } from "./acp/profiles/qwen.ts";
import { codex } from "./codex/profile.ts";
import { opencode } from "./opencode/profile.ts";
import type { Profile } from "./profile.ts";

export const BUILT_IN_PROFILES: Profile[] = [codex, opencode, claude, grok, cursor, gemini, copilot, qwen];

/** Where projects keep instructions, skills and commands. Agents read each other's, so the list is one for all. */
export const INSTRUCTION_PATHS = [
  ...["AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "QWEN.md", ".agents"],
  ...["CLAUDE.md", "rules", "skills", "commands", "agents", "output-styles"].map((name) => `.claude/${name}`),
  ...["rules", "skills", "commands"].map((name) => `.cursor/${name}`),
  ...["copilot-instructions.md", "instructions", "skills", "agents"].map((name) => `.github/${name}`),
];

/** Whether some agent takes orders or programs from this file of a project. */
export function isReadByAgents(path: string): boolean {
  const guarded = BUILT_IN_PROFILES.flatMap(({ guardedPaths }) => guardedPaths);
  const others = [".cursorrules", ".windsurfrules"];
  return [...INSTRUCTION_PATHS, ...guarded, ...others].some((name) =>
    `/${path}/`.toLowerCase().includes(`/${name.toLowerCase()}/`),
  );
}

export function builtInProfile(name: string): Profile | undefined {
  return BUILT_IN_PROFILES.find(({ id, aliases }) => [id, ...aliases].includes(name.toLowerCase()));
}

/** The profile for a runtime's id or alias. Any other agent is plain ACP, whatever its command is called. */
export function profileOf(runtime: string): Profile {
  return (
    builtInProfile(runtime) ?? {
      id: runtime,
      aliases: [],
      label: runtime,
      tier: "generic-acp",
      adapter: "acp-stdio",
      command: runtime,
      args: [],
      environment: { id: "belay/acp-stdio-environment@v2", names: [] },
      unasked: "whatever its own mode and settings allow",
      onReject: "is the agent's to handle",
      // It may be Gemini CLI or Qwen Code under another id.
      variables: { ...gemini.variables },
      guardedPaths: [".gemini", ".qwen"],
      install: "install it",
      signIn: `sign in to it, or list its key's variable under \`runtimes.${runtime}.env\``,
      extensions: ["codex-acp/sign-in@v1", "codex-acp/failures@v1"],
    }
  );
}

/** The profile as one launch uses it. */
export function profileFor({ runtime, readOnly }: Pick<Launcher, "runtime" | "readOnly">): Profile {
  const profile = profileOf(runtime);
  return readOnly ? { ...profile, ...profile.readOnly } : profile;
}

/** The name that a person would type. */
export function shortName(runtime: string): string {
  return profileOf(runtime).aliases[0] ?? runtime;
}
