// A worktree's files and Git state at one moment, kept whatever the user's repository prunes later.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../model/digest.ts";
import type { Checkpoint } from "../model/evidence.ts";
import { readNote, writeNote } from "../process/note.ts";
import { entriesOf } from "../process/paths.ts";
import { historyOf } from "./history.ts";
import { noteLandmarks } from "./landmarks.ts";
import { keepObjects } from "./objects.ts";
import { ownFile } from "./repository.ts";
import { objectsIn, readState } from "./state.ts";
import { linkedIn } from "./submodules.ts";
import type { GitState, Worktree } from "./worktree.ts";

export async function takeCheckpoint(worktree: Worktree, tree: string): Promise<Checkpoint> {
  const [state, { base: baseCommit, own }] = await Promise.all([readState(worktree), historyOf(worktree)]);
  noteLandmarks(worktree, { bases: [baseCommit], made: Object.fromEntries(own.map(({ id }) => [id, baseCommit])) });
  await keepObjects(worktree, [tree, ...objectsIn(state)], [baseCommit]);
  for (const { submodule, commit } of await linkedIn(worktree, tree)) {
    const own = await readState(submodule);
    await keepObjects(submodule, [commit, ...objectsIn(own)], [submodule.base]);
  }
  return { tree, baseCommit, state: saveState(worktree, state) };
}

/** Returns the name by which `loadState` finds it. */
export function saveState({ gitDir }: Worktree, state: GitState): string {
  const name = digest(state).slice(-24);
  const file = ownFile(gitDir, join("states", name));
  if (!existsSync(file)) writeNote(file, state);
  return name;
}

export function loadState({ gitDir }: Worktree, { state }: Pick<Checkpoint, "state">): GitState | undefined {
  return state ? readNote(ownFile(gitDir, join("states", state))) : undefined;
}

/** Changes what each checkpoint restores, and keeps the names by which they are found. */
export function rewriteStates({ gitDir }: Worktree, change: (state: GitState) => GitState): void {
  const folder = ownFile(gitDir, "states");
  for (const file of entriesOf(folder).map(({ name }) => join(folder, name))) {
    const state = readNote<GitState>(file);
    if (state) writeNote(file, change(state));
  }
}
