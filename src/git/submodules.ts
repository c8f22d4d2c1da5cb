// Each submodule is a worktree that borrows from the one in the user's checkout, so making it needs no network.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../model/digest.ts";
import { readNote, writeNote } from "../process/note.ts";
import { isDirect, ownStats } from "../process/paths.ts";
import type { GitPlace } from "./git.ts";
import { BELAY_IDENTITY, gitLine, gitRecords } from "./git.ts";
import type { Repository } from "./repository.ts";
import { findCommit, locateRepository, ownFile } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

export interface Submodule extends Worktree {
  /** Its path in the parent. */
  name: string;
}

/** By path: the repository that it borrows from, and its first commit. Null where the user's checkout lacks that. */
type Known = Record<string, Pick<Worktree, "repository" | "base"> | null>;

/** Also those that have left the tree since. */
export function submodulesOf(parent: Worktree): Submodule[] {
  return Object.entries(knownIn(parent)).flatMap(([name, own]) => (own ? submoduleAt(parent, name, own) : []));
}

/** Whatever has taken a submodule's place is an agent's doing, and may be a link to anywhere. */
export function submodulesInPlace(parent: Worktree): Submodule[] {
  return submodulesOf(parent).filter(
    ({ name }) => isDirect(parent.path, `${name}/.git`) && ownStats(join(parent.path, name, ".git"))?.isFile(),
  );
}

/** The paths of those that could not be checked out. */
export function emptySubmodules(parent: Worktree): string[] {
  return Object.entries(knownIn(parent)).flatMap(([name, own]) => (own ? [] : name));
}

export function submoduleAt(parent: Worktree, name: string, own: NonNullable<Known[string]>): Submodule {
  const gitDir = `${parent.gitDir}.${digest({ name }).slice(-8)}`;
  return { ...parent, ...own, name, gitDir, path: join(parent.path, name), index: `${gitDir}-index`, target: null };
}

export function noteSubmodule(parent: Worktree, name: string, own: Known[string]): void {
  writeNote(ownFile(parent.gitDir, "submodules"), { ...knownIn(parent), [name]: own });
}

export function knownIn({ gitDir }: Worktree): Known {
  return readNote<Known>(ownFile(gitDir, "submodules")) ?? {};
}

export async function lenderOf(parent: Repository, name: string): Promise<Repository | undefined> {
  if (parent.whole) return parent;
  const path = join(parent.path, name);
  return existsSync(join(path, ".git")) ? (await locateRepository(path)).repository : undefined;
}

/** The submodules that a tree names. */
export async function linksIn(place: GitPlace, tree: string): Promise<{ name: string; commit: string }[]> {
  // With -d, Git lists folders and submodules but no files.
  return (await gitRecords(place, ["ls-tree", "-r", "-d", "-z", tree])).flatMap((entry) => {
    const [, commit, name] = /^160000 commit (\w+)\t(.*)$/s.exec(entry) ?? [];
    return commit && name ? { name, commit } : [];
  });
}

/** Each submodule that is checked out from a tree, at any depth, with its commit there. */
export async function linkedIn(parent: Worktree, tree: string): Promise<{ submodule: Submodule; commit: string }[]> {
  const linked: Awaited<ReturnType<typeof linkedIn>> = [];
  for (const submodule of submodulesOf(parent)) {
    const link = await gitLine(parent, ["rev-parse", "--verify", "--quiet", `${tree}:${submodule.name}`], {
      accept: [1],
    });
    const commit = link && (await findCommit(submodule, link));
    if (commit) linked.push({ submodule, commit }, ...(await linkedIn(submodule, commit)));
  }
  return linked;
}

/** A snapshot links uncommitted edits as a commit of Belay's own. This is the commit below that, or else the same. */
export async function committedPart(place: GitPlace, commit: string): Promise<string> {
  const args = ["rev-list", "--max-count=1", "--no-commit-header", "--format=%ce %P", commit, "--"];
  const [committer, parent = commit] = (await gitLine(place, args)).split(" ");
  return committer === BELAY_IDENTITY.GIT_COMMITTER_EMAIL ? parent : commit;
}

/** The worktree, and its submodules at any depth. */
export function withSubmodules(worktree: Worktree, list: (parent: Worktree) => Worktree[] = submodulesOf): Worktree[] {
  return [worktree, ...list(worktree).flatMap((submodule) => withSubmodules(submodule, list))];
}
