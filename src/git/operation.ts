import { existsSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { BELAY_IDENTITY, git } from "./git.ts";
import { agentsGitDir } from "./intake.ts";
import { headCommit, headRef } from "./refs.ts";
import type { Worktree } from "./worktree.ts";
import { indexOf } from "./worktree.ts";

const OPERATIONS = { "rebase-merge": "rebase", "rebase-apply": "rebase", BISECT_START: "bisect" };

/** What a person or the agent has begun, if HEAD is at one of its steps and so has only part of the work. */
export function operationIn(worktree: Worktree): string | undefined {
  const { gitDir } = worktree;
  if (headRef(gitDir)) return undefined;
  const folders = [gitDir, agentsGitDir(worktree)].filter((folder) => headCommit(folder) === headCommit(gitDir));
  return Object.entries(OPERATIONS).find(([name]) => folders.some((folder) => ownStats(join(folder, name))))?.[1];
}

/** Forgets a person's. The agent's is forgotten once HEAD has moved. What a rebase has stashed goes to the stash. */
export async function quitOperation(worktree: Worktree): Promise<void> {
  const place = { ...worktree, index: indexOf(worktree) };
  const has = (name: string): boolean => existsSync(join(worktree.gitDir, name));
  if (has("rebase-merge") || has("rebase-apply")) await git(place, ["rebase", "--quit"], { env: BELAY_IDENTITY });
  for (const { name } of entriesOf(worktree.gitDir))
    if (/^(BISECT_.*|sequencer|(CHERRY_PICK|REVERT|REBASE)_HEAD)$/.test(name))
      removeFolder(join(worktree.gitDir, name));
}
