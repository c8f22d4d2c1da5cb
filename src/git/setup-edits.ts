// What setup changed in a worktree's files. While a file is as setup left it, a snapshot has it as it was before, so
// it is neither checked nor delivered. Once someone edits or commits it, it is the task's.

import { rmSync } from "node:fs";
import { readNote, writeNote } from "../process/note.ts";
import type { TreeEntry } from "./entries.ts";
import type { Worktree } from "./worktree.ts";

export function setupEditsOf(worktree: Worktree): TreeEntry[] {
  return readNote<TreeEntry[]>(noteOf(worktree)) ?? [];
}

export function noteSetupEdits(worktree: Worktree, edits: TreeEntry[]): void {
  if (edits.length > 0) writeNote(noteOf(worktree), edits, { flush: true });
  else rmSync(noteOf(worktree), { force: true });
}

/** Beside Belay's own index, where no agent can write. */
function noteOf({ index }: Worktree): string {
  return `${index}-setup.json`;
}
