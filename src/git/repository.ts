import { basename, dirname, join } from "node:path";
import { BelayError } from "../model/error.ts";
import { contains } from "../process/paths.ts";
import { type GitPlace, git, gitLine, gitRecords } from "./git.ts";

export interface Repository extends GitPlace {
  /** The main checkout. */
  path: string;
  /** The Git directory that all worktrees share. */
  gitDir: string;
}

/** In the Git directory of a confined task's worktree. It stands in for the repository's, with settings of its own. */
export const OWN_SETTINGS = "belay";

export interface Location {
  repository: Repository;
  /** The checkout that the user is in, which may be a linked worktree. */
  checkout: GitPlace;
}

export async function locateRepository(cwd: string): Promise<Location> {
  const query = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
  const output = await git({ path: cwd }, query).catch((error: unknown) => {
    if (!(error instanceof BelayError && /not a git repository|in a work tree|cannot change to/.test(error.message)))
      throw error;
    const hint = "change to a repository's folder, or run `git init` and make a first commit.";
    throw new BelayError("not-a-repository", `${cwd} is not inside a Git checkout.`, hint);
  });
  const [top = "", gitDir = "", named = ""] = output.split("\n");
  const commonDir = named === join(gitDir, OWN_SETTINGS) ? dirname(dirname(gitDir)) : named;
  // A bare repository has no main checkout, so the user's worktree stands in for it.
  const main = gitDir !== commonDir && basename(commonDir) === ".git" ? dirname(commonDir) : top;
  return { repository: { path: main, gitDir: commonDir }, checkout: { path: top, gitDir } };
}

/** The commit that a revision names, if any. */
export async function findCommit(place: GitPlace, revision: string): Promise<string | undefined> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
  return (await gitLine(place, args, { accept: [1] })) || undefined;
}

export async function resolveBase(checkout: GitPlace, revision = "HEAD"): Promise<string> {
  const commit = await findCommit(checkout, revision);
  if (commit) return commit;
  if (revision === "HEAD") {
    const message = "This repository has no commit yet, so a task has nothing to start from.";
    throw new BelayError("no-commit", message, "make a first commit: `git add -A && git commit`.");
  }
  throw new BelayError("unknown-base", `"${revision}" names no commit.`, "give --base a branch, tag or commit.");
}

/** The local branch that a revision stands for. A remote's branch stands for the one of the same name. */
export async function branchOf(checkout: GitPlace, revision = "HEAD"): Promise<string | null> {
  const args = ["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision];
  return (
    /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(await gitLine(checkout, args, { accept: [1, 128] }))?.[1] ?? null
  );
}

/** Most recently changed first, and without Belay's own. */
export async function localBranches(place: GitPlace): Promise<string[]> {
  const names = await git(place, [
    "for-each-ref",
    "--sort=-committerdate",
    "--format=%(refname:lstrip=2)",
    "refs/heads",
  ]);
  return names.split("\n").filter((name) => name && !name.startsWith("belay/"));
}

/** False for a commit that only tasks have, which an agent may have written. `worktrees` is the folder of Belay's. */
export async function isUsersCommit(repository: Repository, commit: string, worktrees: string): Promise<boolean> {
  const listing = await git(repository, ["worktree", "list", "--porcelain", "-z"]);
  const detached = [...listing.matchAll(/worktree ([^\0]*)\0HEAD (\w+)\0detached/g)];
  const heads = detached.flatMap(([, path = "", head = ""]) => (contains(worktrees, path) ? [] : head));
  const tasks = ["heads/belay", "remotes/*/belay", "belay/saved", "belay/trees", "belay/unreturned"];
  const others = [...tasks.map((name) => `--exclude=refs/${name}/*`), "--glob=refs/*", ...heads];
  return (await gitLine(repository, ["rev-list", "--max-count=1", commit, "--not", ...others])) === "";
}

/** False also if the repository lacks either commit. */
export async function isAncestor(place: GitPlace, ancestor: string, commit: string): Promise<boolean> {
  return (await gitLine(place, ["merge-base", ancestor, commit], { accept: [1, 128] })) === ancestor;
}

/** An untracked folder counts as one path, unless `all` its files are asked for. */
export async function uncommittedPaths(checkout: GitPlace, untracked: "normal" | "all" = "normal"): Promise<string[]> {
  const args = [
    "status",
    "--porcelain=v1",
    "-z",
    "--no-renames",
    `--untracked-files=${untracked}`,
    "--ignore-submodules=none",
  ];
  return (await gitRecords(checkout, args)).map((record) => record.slice(3));
}

export function treeOf(place: GitPlace, commit: string): Promise<string> {
  return gitLine(place, ["rev-parse", `${commit}^{tree}`]);
}
