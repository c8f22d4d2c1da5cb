import { existsSync } from "node:fs";
import { requirePrerequisite } from "../prerequisites.ts";
import { FORGE_PROGRAMS } from "./front.ts";
import type { OpenRig } from "./rig.ts";

/** Gitea is the real one. The others are the real `gh` and `glab` against stand-ins. */
export const RIGS: Record<string, OpenRig> = {
  gitea: async (options) => (await import("./gitea.ts")).openGitea(options),
  github: async (options) => (await import("./github.ts")).openGitHub(options),
  gitlab: async (options) => (await import("./gitlab.ts")).openGitLab(options),
};

export function requireForges(): void {
  const reason = "the forges' programs are not installed: run `node scripts/install-toolchains.mjs`";
  requirePrerequisite(existsSync(FORGE_PROGRAMS) ? undefined : reason);
}
