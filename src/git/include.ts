// The files that `.worktreeinclude` gave a worktree. They are the user's, so no snapshot has them, ignored or not.
import { readNote, writeNote } from "../process/note.ts";
import type { Worktree } from "./worktree.ts";

/** The digest of each as it was copied, by its path. */
export function includedIn(worktree: Worktree): Record<string, string> {
  return readNote<Record<string, string>>(noteOf(worktree)) ?? {};
}

export function noteIncluded(worktree: Worktree, files: Record<string, string>): void {
  writeNote(noteOf(worktree), files, { flush: true });
}

/** Beside Belay's own index, where no agent can write. */
function noteOf({ index }: Worktree): string {
  return `${index}-included.json`;
}
