// The sandbox in which a runtime is tried. It is the one that a task of the repository would get, around a small copy
// of the checkout, because what keeps an agent from starting is mostly in the files at its top.

import { cp } from "node:fs/promises";
import { join } from "node:path";
import { type HomeSettings, openedFor } from "../config/home-settings.ts";
import { gitRecords } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { errorCode } from "../model/error.ts";
import type { Launcher } from "../model/manifest.ts";
import { findLocalFiles } from "../runs/local-files.ts";
import { agentPolicy } from "../runs/manifest.ts";
import type { Confine } from "../runtimes/probe.ts";
import type { Profile } from "../runtimes/profile.ts";
import { profileOf } from "../runtimes/registry.ts";
import { Gate } from "../sandbox/gate.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { ownFolders } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { chooseSandbox, wantedSandbox } from "./sandbox.ts";

/** Undefined where a task would run unconfined. Rejects where it would be refused. */
export async function rehearsalFor(
  store: Store,
  home: HomeSettings,
  launcher: Launcher,
  repository: Repository | undefined,
): Promise<Confine | undefined> {
  const opened = openedFor(home, repository?.path ?? "");
  const wanted = wantedSandbox(home, repository?.path ?? "");
  const policy = agentPolicy({ own: ownFolders(store.home), repository, launcher }, { ...opened, sandbox: wanted });
  const limitMs = home.timeouts.startup;
  const choice = { mode: home.sandbox.mode, approvals: undefined, wanted, policy, limitMs };
  if (!(await chooseSandbox(store, choice)).sandbox) return undefined;
  return async ({ cwd, scratch, sandboxScratch, processes }) => {
    // Only here, where it is confined, because the agent may start what these files name.
    if (repository) await copyTop(repository, profileOf(launcher.runtime), cwd);
    return Sandbox.open({
      policy,
      processes,
      gate: new Gate({ ask: async () => false, report() {} }),
      worktree: null,
      folders: [cwd, scratch],
      scratch: sandboxScratch,
      stack: { upper: `${scratch}-layer` },
      checkouts: repository ? [repository.path] : [],
      limitMs,
    });
  };
}

/** The tracked files at the top of the checkout, and the runtime's own, tracked or not. */
async function copyTop(repository: Repository, profile: Profile, to: string): Promise<void> {
  const tracked = await gitRecords(repository, ["ls-files", "-z", "--", ":(glob)*", ...profile.guardedPaths]);
  const local = await findLocalFiles(repository, profile);
  for (const name of [...local, ...tracked]) {
    const links = local.includes(name) ? { dereference: true } : { verbatimSymlinks: true };
    await cp(join(repository.path, name), join(to, name), links).catch((error: unknown) => {
      // Git also lists submodules, and files that the user has deleted.
      if (!["ENOENT", "ERR_FS_EISDIR"].includes(errorCode(error) ?? "")) throw error;
    });
  }
}
