import { homedir } from "node:os";
import { BelayError } from "../model/error.ts";
import type { PathRule, RuntimeNeeds, SandboxPolicy, SandboxSettings } from "../model/sandbox.ts";
import { isWithin } from "../process/paths.ts";
import { credentialRules } from "./credentials.ts";

export interface PolicyRequest {
  /** Belay's home. */
  home: string;
  repository?: { path: string; gitDir: string };
  settings: Omit<SandboxSettings, "attestation">;
  allowHosts: string[];
  /** For an agent. Setup and checks have none. */
  needs?: RuntimeNeeds;
  /** Only for code that no agent has touched. */
  registries?: boolean;
}

const NO_NEEDS: RuntimeNeeds = { paths: [], endpoints: [], ownHosts: [], backgroundHosts: [], keychain: false };

/** What lies outside the worktree and the run's own folders, which are added when the sandbox opens. */
export function compilePolicy(request: PolicyRequest): SandboxPolicy {
  const { home, repository, settings, allowHosts, needs = NO_NEEDS, registries = false } = request;
  const checkout = repository ? [repository.path, repository.gitDir] : [];
  refuseWithin([home], settings.readPaths, "readPaths", "Belay's home");
  refuseWithin([home], settings.writePaths, "writePaths", "Belay's home");
  refuseWithin(checkout, settings.writePaths, "writePaths", "your repository");
  const all = (access: PathRule["access"], paths: string[]): PathRule[] => paths.map((path) => ({ path, access }));
  return {
    ...needs,
    network: settings.network,
    allowHosts,
    paths: [
      ...all("read", [homedir()]),
      ...credentialRules({ registries }),
      ...all("hide", settings.statePaths),
      ...all("read", settings.readPaths),
      ...all("write", settings.writePaths),
      ...needs.paths,
      // Last, so that a folder above them does not open them.
      ...all("read", checkout),
      ...all("hide", [home]),
    ],
  };
}

function refuseWithin(folders: string[], paths: string[], setting: string, what: string): void {
  const path = paths.find((one) => isWithin(folders, one));
  if (!path) return;
  const message = `\`${setting}\` names ${path}, which is in ${what}. No setting opens that to a sandbox.`;
  throw new BelayError("invalid-settings", message, `take it out of \`${setting}\`, or move it elsewhere.`);
}
