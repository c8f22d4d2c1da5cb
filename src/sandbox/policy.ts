import { homedir } from "node:os";
import { join } from "node:path";
import { BelayError } from "../model/error.ts";
import type { PathRule, RuntimeNeeds, SandboxPolicy, SandboxSettings } from "../model/sandbox.ts";
import { contains, entriesOf, isWithin } from "../process/paths.ts";
import { settingsRules } from "./user-settings.ts";

export interface PolicyRequest {
  /** Belay's home, and the folder of its worktrees. */
  own: string[];
  repository?: { path: string; gitDir: string };
  settings: Omit<SandboxSettings, "attestation">;
  allowHosts: string[];
  /** For an agent. Setup and checks have none. */
  needs?: RuntimeNeeds;
  /** Only for code that no agent has touched. */
  registries?: boolean;
}

const NO_NEEDS: RuntimeNeeds = { paths: [], endpoints: [], ownHosts: [], backgroundHosts: [], keychain: false };

/** What the user and the runtime add to the system, the toolchains and the task, which every sandbox shows. */
export function compilePolicy(request: PolicyRequest): SandboxPolicy {
  const { own, repository, settings, allowHosts, needs = NO_NEEDS, registries = false } = request;
  const checkout = repository ? [repository.path, repository.gitDir] : [];
  refuseWithin(own, settings.readPaths, "readPaths", "Belay's home");
  refuseWithin(own, settings.writePaths, "writePaths", "Belay's home");
  refuseWithin(checkout, settings.writePaths, "writePaths", "your repository");
  const all = (access: PathRule["access"], paths: string[]): PathRule[] => paths.map((path) => ({ path, access }));
  return {
    ...needs,
    network: settings.network,
    allowHosts,
    paths: [
      ...settingsRules({ registries }),
      ...all("hide", settings.statePaths),
      ...all("read", settings.readPaths.flatMap(withinHome)),
      ...all("write", settings.writePaths.flatMap(withinHome)),
      ...needs.paths,
      // Last, so that a folder above them does not open them.
      ...all("hide", [...checkout, ...own, ...(settings.keyFiles ?? [])]),
    ],
  };
}

/** A sandbox has a home of its own, so a folder that holds the user's opens each of its entries. */
function withinHome(path: string): string[] {
  const home = homedir();
  return [path, ...(contains(path, home) ? entriesOf(home).map(({ name }) => join(home, name)) : [])];
}

function refuseWithin(folders: string[], paths: string[], setting: string, what: string): void {
  const path = paths.find((one) => isWithin(folders, one));
  if (!path) return;
  const message = `\`${setting}\` names ${path}, which is in ${what}. No setting opens that to a sandbox.`;
  throw new BelayError("invalid-settings", message, `take it out of \`${setting}\`, or move it elsewhere.`);
}
