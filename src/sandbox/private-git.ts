// The Git directory that a sandbox works with, in place of its worktree's. It borrows the objects, and has a copy of
// all else. The agent's lasts between turns, so a rebase or a bisect can go on.

import { chmodSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { borrowedStores } from "../git/alternates.ts";
import { lfsFolder } from "../git/git.ts";
import { noteGiven, takeIn } from "../git/intake.ts";
import { UNDER_WAY } from "../git/operation.ts";
import { formatRefs, headCommit, headRef, readGitFile, readRefs } from "../git/refs.ts";
import type { Setting } from "../git/settings.ts";
import { layoutSettings, spell } from "../git/settings.ts";
import { readState } from "../git/state.ts";
import { submodulesInPlace, withSubmodules } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import { agentsGitDir, indexOf } from "../git/worktree.ts";
import { entriesOf, isFolder, readSmallText, realPath } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { withoutCredentials } from "../secrets/settings.ts";
import type { Mount } from "./layout.ts";
import { clearWay } from "./own-folders.ts";

export interface PrivateGit {
  worktree: Worktree;
  folder: string;
}

/** No key is in reach. Delivery signs. */
const UNSIGNED: Setting[] = [
  ["commit.gpgSign", "false"],
  ["tag.gpgSign", "false"],
  ["tag.forceSignAnnotated", "false"],
];
/** What Belay writes for each sandbox. An agent may have left anything under these names. */
const RENEWED = ["HEAD", "index", "config", "config.worktree", "commondir", "packed-refs", "shallow", "hooks", "info"];
const RENEWED_REFS = ["heads", "tags", "notes", "remotes", "stash"];
const MERGE_FILES = ["MERGE_HEAD", "MERGE_MSG", "AUTO_MERGE"];

/** For the worktree and each of its submodules. Without a `scratch` folder they are the agent's, which are taken in. */
export async function providePrivateGit(top: Worktree, scratch?: string): Promise<PrivateGit[]> {
  if (!scratch) await takeIn(top);
  return Promise.all(
    withSubmodules(top, submodulesInPlace).map(async (worktree) => {
      const folder = scratch ? mkdtempSync(join(scratch, "git-")) : agentsGitDir(worktree);
      await fill(worktree, folder);
      if (!scratch) noteGiven(worktree, await readState(worktree));
      return { worktree, folder };
    }),
  );
}

async function fill(worktree: Worktree, folder: string): Promise<void> {
  const { gitDir, objects, repository } = worktree;
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o700);
  // Someone has moved HEAD since the last turn, so what the agent had begun cannot go on.
  const hasMoved = headCommit(folder) !== headCommit(gitDir) || headRef(folder) !== headRef(gitDir);
  for (const { name } of entriesOf(folder))
    if (RENEWED.includes(name) || name.endsWith(".lock") || (hasMoved && (UNDER_WAY.test(name) || name === "refs")))
      removeFolder(join(folder, name));
  const write = (name: string, content: string | undefined): void => {
    const path = clearWay(folder, name);
    if (content) writeFileSync(path, content);
  };
  for (const name of RENEWED_REFS) write(`refs/${name}`, undefined);
  for (const name of ["HEAD", "shallow", "logs/refs/stash", "info/sparse-checkout", ...MERGE_FILES])
    write(name, readGitFile(gitDir, name));
  for (const name of ["info/exclude", "info/attributes"]) write(name, readSmallText(join(gitDir, name)));
  write("packed-refs", formatRefs(readRefs(gitDir)));
  write("objects/info/alternates", `${objects}\n`);
  write(
    "config",
    [
      spell(layoutSettings(worktree)),
      withoutCredentials(readGitFile(gitDir, "belay/settings") ?? ""),
      spell(UNSIGNED),
    ].join(""),
  );
  // Git compares an index's own timestamp with those of its entries.
  if (existsSync(indexOf(worktree))) await cp(indexOf(worktree), join(folder, "index"), { preserveTimestamps: true });
  const hooks = realPath(join(repository.gitDir, "hooks"));
  if (hooks) await cp(hooks, join(folder, "hooks"), { recursive: true, filter: (path) => !path.endsWith(".sample") });
}

/** What each of them needs to read: the stores that it borrows from, and the LFS files beside those. */
export function borrowedMounts({ objects }: Worktree): Mount[] {
  const stores = [objects, ...borrowedStores(objects)];
  return [...stores, ...stores.map((store) => join(lfsFolder(store), "objects"))]
    .filter(isFolder)
    .map((path) => ({ path: realPath(path) ?? path, access: "read" }));
}
