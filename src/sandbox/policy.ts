import { homedir } from "node:os";
import type { PathRule, RuntimeNeeds, SandboxPolicy, SandboxSettings } from "../model/sandbox.ts";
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
      // Last, so that no setting opens them.
      ...all("read", repository ? [repository.path, repository.gitDir] : []),
      ...all("hide", [home]),
    ],
  };
}
