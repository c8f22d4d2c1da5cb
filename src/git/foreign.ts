// A submodule that someone else than Belay has checked out. Git is never run there, since an agent can write its
// settings. While its files are those of its commit it is a link as ever, and otherwise they count as plain files.

import { basename, dirname, join } from "node:path";
import { entriesOf, plainFilesIn } from "../process/paths.ts";
import type { TreeEntry } from "./entries.ts";
import { asBytes, asText, entriesBetween, linkOf, withEntries } from "./entries.ts";
import { gitLine, gitRecords } from "./git.ts";
import type { Work } from "./merge.ts";
import { shareObjects, withSpareStore } from "./objects.ts";
import { emptySubmodules } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";
import { agentsGitDir } from "./worktree.ts";

/** Their paths. */
export function filledForeignSubmodules(worktree: Worktree): string[] {
  return emptySubmodules(worktree).filter((name) => entriesOf(join(worktree.path, name)).length > 0);
}

/** The Git directories that `git submodule` has made, for a person or for the agent. */
export function foreignGitDirs(worktree: Worktree): string[] {
  return [worktree.gitDir, agentsGitDir(worktree)].flatMap((gitDir) => {
    const modules = join(gitDir, "modules");
    const files = plainFilesIn(modules);
    return files.flatMap((path) => (basename(path) === "config" ? join(modules, dirname(path)) : []));
  });
}

/** `tree` has them as plain files. This makes a link again of each that is unchanged. */
export async function withUnchangedLinks(worktree: Worktree, head: string, tree: string): Promise<string> {
  const filled = filledForeignSubmodules(worktree).map(asBytes);
  const entries = filled.length > 0 ? await entriesBetween(worktree, tree, head) : [];
  const links = entries.filter(({ path, after }) => linkOf(after) && filled.includes(path));
  if (links.length === 0) return tree;
  return withSpareStore(worktree.objects, [worktree.objects], async (objects) => {
    for (const gitDir of foreignGitDirs(worktree)) shareObjects(join(gitDir, "objects"), objects);
    const find = (name: string): Promise<string> =>
      gitLine({ ...worktree, objects }, ["rev-parse", "--verify", "--quiet", name], { accept: [1, 128] });
    const unchanged: TreeEntry[] = [];
    for (const link of links) {
      const [files, committed] = await Promise.all(
        [`${tree}:${asText(link.path)}`, `${linkOf(link.after)}^{tree}`].map(find),
      );
      if (files === committed) unchanged.push(link);
    }
    return withEntries(worktree, tree, unchanged);
  });
}

/** The submodules of `.gitmodules` that the work has made plain folders of. */
export async function flattenedSubmodules(worktree: Worktree, { baseCommit, tree }: Work): Promise<string[]> {
  const args = ["config", "-z", "--no-includes", `--blob=${tree}:.gitmodules`, "--get-regexp", String.raw`\.path$`];
  const paths = (await gitRecords(worktree, args, { accept: [1, 128] })).map((record) => record.replace(/^.*\n/, ""));
  const foldersIn = async (one: string): Promise<string[]> =>
    (await gitRecords(worktree, ["ls-tree", "-r", "-d", "-z", one])).flatMap(
      (entry) => /^040000 [^\t]*\t(.*)$/s.exec(entry)?.[1] ?? [],
    );
  const [before = [], now = []] = paths.length > 0 ? await Promise.all([baseCommit, tree].map(foldersIn)) : [];
  return paths.filter((path) => now.includes(path) && !before.includes(path));
}
