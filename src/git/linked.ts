// The first release made each worktree a linked one of the user's repository. This gives it a Git directory of its own.

import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isDirect, ownStats } from "../process/paths.ts";
import { removeFolder } from "../process/remove.ts";
import { createGitDirectory, followRepository } from "./directory.ts";
import { entriesBetween, lineOf } from "./entries.ts";
import { git, gitLine } from "./git.ts";
import { noteLandmarks } from "./landmarks.ts";
import { applyWork } from "./merge.ts";
import { inStore } from "./objects.ts";
import { branchOf, findCommit, isAncestor } from "./repository.ts";
import { movedTo, stagedIn, stateAt, writeState } from "./state.ts";
import { lenderOf, noteSubmodule, submoduleAt } from "./submodules.ts";
import type { GitState, Worktree } from "./worktree.ts";
import { linkGitDirectory } from "./worktree.ts";

export interface LinkedWorktree extends Pick<Worktree, "path" | "gitDir" | "index" | "repository" | "base"> {
  submodules: LinkedWorktree[];
  emptySubmodules: string[];
}

/** It can be repeated after any failure. Until `forgetLinked`, the repository still has its record. */
export async function convertLinked(linked: LinkedWorktree, worktree: Worktree, branch: string | null): Promise<void> {
  createGitDirectory(worktree);
  await followRepository(worktree);
  const { repository, base } = worktree;
  // Git may have pruned the record.
  const isRecorded = existsSync(join(linked.gitDir, "HEAD"));
  const record = { path: linked.gitDir, gitDir: linked.gitDir };
  const name = isRecorded ? await branchOf(record) : branch;
  const commit =
    (await findCommit(isRecorded ? record : repository, isRecorded ? "HEAD" : `refs/heads/${branch}`)) ?? base;
  const state = movedTo({ ...stateAt(commit), branch: name && `refs/heads/${name}` }, commit);
  const staged = isRecorded ? await stagedIn(worktree, join(linked.gitDir, "index"), commit) : [];
  await writeState(
    worktree,
    (await isAncestor(worktree, base, commit)) ? { ...state, staged } : await merging(worktree, state),
  );
  if (!existsSync(worktree.index)) await git(worktree, ["read-tree", commit]);
  noteLandmarks(worktree, { bases: [base] });
  for (const empty of linked.emptySubmodules) noteSubmodule(worktree, empty, null);
  for (const inner of linked.submodules) {
    const path = relative(linked.path, inner.path);
    const own = { repository: (await lenderOf(repository, path)) ?? inner.repository, base: inner.base };
    if (!isDirect(worktree.path, `${path}/.git`) || !ownStats(join(inner.path, ".git"))?.isFile()) continue;
    await convertLinked(inner, submoduleAt(worktree, path, own), null);
    noteSubmodule(worktree, path, own);
  }
  if (existsSync(worktree.path)) linkGitDirectory(worktree);
}

/** An update of that release moved the files and left commits that were made by hand on the old base. */
async function merging(worktree: Worktree, state: GitState): Promise<GitState> {
  const { base } = worktree;
  const head = state.commit ?? base;
  const from = await gitLine(worktree, ["merge-base", head, base], { accept: [1] });
  if (!from || from === head) return movedTo(state, base);
  const { tree } = await applyWork(inStore(worktree), { baseCommit: from, tree: `${head}^{tree}` }, base);
  const staged = (await entriesBetween(worktree, head, tree)).map(lineOf);
  return { ...state, merging: base, staged };
}

export function forgetLinked({ gitDir, submodules }: LinkedWorktree): void {
  if (basename(dirname(gitDir)) === "worktrees") removeFolder(gitDir);
  submodules.forEach(forgetLinked);
}
