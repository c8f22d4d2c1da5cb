// What Git is in the middle of. Its own files for that can name commands to run, so they never leave the Git directory
// that they are in. Elsewhere a note stands in for them, until HEAD moves.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { readNote, writeNote } from "../process/note.ts";
import { entriesOf, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { BELAY_IDENTITY, git } from "./git.ts";
import { headCommit, headRef, looseRef } from "./refs.ts";
import { ownFile } from "./repository.ts";
import type { GitState, Worktree } from "./worktree.ts";

type UnderWay = Pick<GitState, "operation" | "autostash">;

const OPERATIONS = { "rebase-merge": "rebase", "rebase-apply": "rebase", BISECT_START: "bisect" };
export const UNDER_WAY = /^(rebase-.*|sequencer|BISECT_.*|MERGE_AUTOSTASH|(CHERRY_PICK|REVERT|REBASE)_HEAD)$/;
const AUTOSTASHES = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

/** By Git's own files. */
export function begunIn(gitDir: string): UnderWay {
  const found = headRef(gitDir) ? undefined : Object.entries(OPERATIONS).find(([name]) => ownStats(join(gitDir, name)));
  return {
    operation: found?.[1] ?? null,
    autostash: AUTOSTASHES.flatMap((name) => looseRef(gitDir, name) ?? [])[0] ?? null,
  };
}

/** By those, or by the note. */
export function underWayIn({ gitDir }: Worktree): UnderWay {
  const note = readNote<UnderWay & Pick<GitState, "branch" | "commit">>(ownFile(gitDir, "under-way"));
  const stands = note?.commit === headCommit(gitDir) && note.branch === headRef(gitDir);
  const begun = begunIn(gitDir);
  return stands
    ? { operation: begun.operation ?? note.operation, autostash: begun.autostash ?? note.autostash }
    : begun;
}

export function noteUnderWay({ gitDir }: Worktree, { operation, autostash, branch, commit }: GitState): void {
  const file = ownFile(gitDir, "under-way");
  if (operation || autostash) writeNote(file, { operation, autostash, branch, commit });
  else rmSync(file, { force: true });
}

/** Forgets it, and puts what it had set aside on the stash. The agent's is forgotten once HEAD has moved. */
export async function quitOperation(worktree: Worktree, { autostash }: UnderWay): Promise<void> {
  if (autostash) await git(worktree, ["stash", "store", "--message=autostash", autostash], { env: BELAY_IDENTITY });
  for (const { name } of entriesOf(worktree.gitDir))
    if (UNDER_WAY.test(name)) removeFolder(join(worktree.gitDir, name));
}
