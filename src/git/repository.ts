import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { BelayError, toProblem } from "../model/error.ts";
import { readNote } from "../process/note.ts";
import { type GitPlace, git, gitLine, gitLines, gitRecords, gitSetting } from "./git.ts";

export interface Repository extends GitPlace {
  /** The main checkout. */
  path: string;
  /** The Git directory that all worktrees share. */
  gitDir: string;
  /** The patterns of the sparse checkout that a task was started from. */
  sparse?: { file: string; cone: boolean };
  /** It has the objects of its submodules too, as a worker's does. */
  whole?: boolean;
}

export interface Location {
  repository: Repository;
  /** The checkout that the user is in, which may be a linked worktree. */
  checkout: GitPlace;
}

export async function locateRepository(cwd: string): Promise<Location> {
  const query = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel"];
  // Outside a checkout it prints the first two, and then fails.
  const [gitDir, commonDir, top] = await gitLines({ path: cwd }, query, { accept: [128] });
  if (!gitDir || !commonDir) throw await notInRepository(cwd);
  const lender = readNote<Repository>(ownFile(gitDir, "repository"));
  const main = lender?.path ?? (top && gitDir === commonDir ? top : await mainCheckout(commonDir, top));
  const repository = { path: main, gitDir: lender?.gitDir ?? commonDir };
  return { repository, checkout: top ? { path: top, gitDir } : { path: main } };
}

async function notInRepository(cwd: string): Promise<unknown> {
  const cause = await git({ path: cwd }, ["rev-parse"]).catch((error: unknown) => error);
  if (!/not a git repository|cannot change to/.test(toProblem(cause).message)) return cause;
  if (!existsSync(cwd)) return new BelayError("not-a-repository", `There is no folder ${cwd}.`, "check the path.");
  const hint = "change to a repository's folder, or run `git init` and make a first commit.";
  return new BelayError("not-a-repository", `${cwd} is not inside a Git checkout.`, hint);
}

/** A bare repository has none, so a worktree stands in: the user's `own`, or that of the default branch, or any. */
export async function mainCheckout(gitDir: string, own?: string): Promise<string> {
  const listing = await git({ path: gitDir }, ["--git-dir=.", "worktree", "list", "--porcelain", "-z"]);
  const [main, ...linked] = listing.split("\0\0").map((entry) => entry.split("\0"));
  if (!main?.includes("bare") && basename(gitDir) === ".git") return dirname(gitDir);
  const usual = await gitLine({ path: gitDir }, ["--git-dir=.", "symbolic-ref", "--quiet", "HEAD"], { accept: [1] });
  const paths = [...linked.filter((lines) => lines.includes(`branch ${usual}`)), ...linked].map(([first = ""]) =>
    first.replace(/^worktree /, ""),
  );
  return own ?? paths.find((path) => existsSync(join(path, ".git"))) ?? gitDir;
}

export async function sparsePatterns(checkout: GitPlace): Promise<Repository["sparse"]> {
  const file = checkout.gitDir && join(checkout.gitDir, "info", "sparse-checkout");
  if (!file || !existsSync(file)) return undefined;
  const isSet = async (key: string): Promise<boolean> => (await gitSetting(checkout, key, "bool")) === "true";
  return (await isSet("core.sparseCheckout")) ? { file, cone: await isSet("core.sparseCheckoutCone") } : undefined;
}

/** The remote's branch that a local one follows. */
export async function upstreamOf(repository: GitPlace, branch: string): Promise<string> {
  const upstream = await gitLine(repository, ["for-each-ref", "--format=%(upstream)", `refs/heads/${branch}`]);
  return upstream.startsWith("refs/remotes/") ? upstream : `refs/remotes/origin/${branch}`;
}

/** Where the refs are, and the last places where their logs say that they have been. */
export async function positionsOf(repository: GitPlace, refs: string[]): Promise<string[]> {
  const walk = (...flags: string[]): Promise<string[]> =>
    gitLines(repository, ["rev-list", "--ignore-missing", ...flags, ...refs, "--"], { accept: [128] });
  const walks = [walk("--no-walk"), walk("--walk-reflogs", `--max-count=${500 * refs.length}`)];
  return [...new Set((await Promise.all(walks)).flat())];
}

/** The commit that a revision names, if any. */
export async function findCommit(place: GitPlace, revision: string): Promise<string | undefined> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`];
  return (await gitLine(place, args, { accept: [1] })) || undefined;
}

/** Whether the checkout is a task's worktree. */
export function isTasks({ gitDir }: GitPlace): boolean {
  return gitDir !== undefined && existsSync(ownFile(gitDir, "repository"));
}

export async function resolveBase({ repository, checkout }: Location, revision = "HEAD"): Promise<string> {
  const commit = await findCommit(checkout, revision);
  if (commit && isTasks(checkout) && !(await findCommit(repository, commit)))
    throw new BelayError("unknown-base", "Only this task has that commit.", "fork that task to start from it.");
  if (commit) return commit;
  if (revision === "HEAD") {
    const message = "This repository has no commit yet, so a task has nothing to start from.";
    throw new BelayError("no-commit", message, "make a first commit: `git add -A && git commit`.");
  }
  throw new BelayError("unknown-base", `"${revision}" names no commit.`, "name a branch, tag or commit.", {
    option: "base",
  });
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

/** False for a commit that only tasks have, which an agent may have written. */
export async function isUsersCommit(repository: Repository, commit: string): Promise<boolean> {
  const tasks = ["heads/belay", "remotes/*/belay", "belay/saved", "belay/kept", "belay/trees", "belay/unreturned"];
  const others = [...tasks.map((name) => `--exclude=refs/${name}/*`), "--all"];
  // A commit that the repository lacks is not the user's.
  const own = await git(repository, ["rev-list", "--max-count=1", commit, "--not", ...others]).catch(() => commit);
  return own === "";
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
    // Inside a task's submodule, Git would obey settings that an agent can write.
    `--ignore-submodules=${isTasks(checkout) ? "dirty" : "none"}`,
  ];
  return (await gitRecords(checkout, args)).map((record) => record.slice(3));
}

/** In a task's Git directory, where Belay keeps what it knows of it. */
export function ownFile(gitDir: string, name: string): string {
  return join(gitDir, "belay", name);
}

export function treeOf(place: GitPlace, commit: string): Promise<string> {
  return gitLine(place, ["rev-parse", `${commit}^{tree}`]);
}

export async function containsAll(place: GitPlace, commit: string, others: string[]): Promise<boolean> {
  return (await Promise.all(others.map((other) => isAncestor(place, other, commit)))).every(Boolean);
}
