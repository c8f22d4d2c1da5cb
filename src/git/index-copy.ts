import { existsSync } from "node:fs";
import { link } from "node:fs/promises";
import { errorCode } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { withTrustedFilters } from "./filters.ts";
import type { Worktree } from "./worktree.ts";

/** The worktree with a private copy of Belay's index, which keeps what is known of each file. The caller removes it. */
export async function withIndexCopy(worktree: Worktree): Promise<Worktree> {
  const scratch = { ...(await withTrustedFilters(worktree)), index: `${worktree.index}-${newId(8)}` };
  for (;;) {
    try {
      // Git replaces an index and never edits one, so a hard link is a copy.
      await link(worktree.index, scratch.index);
      return scratch;
    } catch (error) {
      // A link fails if another reader replaces the index at that very moment.
      if (errorCode(error) !== "ENOENT" || !existsSync(worktree.index)) throw error;
    }
  }
}
