import type { GitPlace } from "./git.ts";
import { commitTree, git, gitLines, revisions } from "./git.ts";
import { applyWork } from "./merge.ts";
import type { InStore } from "./objects.ts";
import { treeOf } from "./repository.ts";

export interface Person {
  name: string;
  email: string;
  /** Seconds, and the time zone. */
  date: string;
}

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  author: Person;
  committer: Person;
  message: string;
}

const FIELDS = ["%H", "%T", "%P", "%an", "%ae", "%ad", "%cn", "%ce", "%cd", "%B"];

/** What the tips lead to and the known ones do not, parents first. A commit that has been pruned is passed over. */
export async function readCommits(
  place: GitPlace,
  tips: string[],
  known: string[],
  flags: string[] = [],
): Promise<Commit[]> {
  const format = ["--no-commit-header", "--date=raw", `--format=${FIELDS.join("%x00")}%x00`];
  const args = ["rev-list", "--ignore-missing", "--topo-order", "--reverse", ...format, ...flags, "--stdin"];
  const output = tips.length > 0 ? await git(place, args, { input: revisions(tips, known) }) : "";
  const fields = output.split("\0");
  const commits: Commit[] = [];
  for (let at = 0; at + FIELDS.length < fields.length; at += FIELDS.length) {
    const field = (position: number): string => fields[at + position] ?? "";
    const person = (first: number): Person => ({ name: field(first), email: field(first + 1), date: field(first + 2) });
    const parents = field(2).split(" ").filter(Boolean);
    commits.push({
      id: field(0).trim(),
      tree: field(1),
      parents,
      author: person(3),
      committer: person(6),
      message: field(9),
    });
  }
  return commits;
}

/** The same, by their ids alone. */
export async function listCommits(place: GitPlace, tips: string[], known: string[]): Promise<string[]> {
  const input = revisions(tips, known);
  return tips.length > 0 ? gitLines(place, ["rev-list", "--ignore-missing", "--stdin"], { input }) : [];
}

export function identityOf(role: "AUTHOR" | "COMMITTER", { name, email, date }: Person): Record<string, string> {
  return { [`GIT_${role}_NAME`]: name || "Unknown", [`GIT_${role}_EMAIL`]: email, [`GIT_${role}_DATE`]: `@${date}` };
}

/** A commit like another, by the same people at the same time. It is not signed. */
export function copyCommit(
  place: GitPlace,
  { author, committer, message }: Commit,
  tree: string,
  parents: string[],
): Promise<string> {
  return commitTree(place, tree, parents, message, {
    ...identityOf("AUTHOR", author),
    ...identityOf("COMMITTER", committer),
  });
}

export interface Replayed {
  /** Each with the tree that it has in its new place. */
  commits: Commit[];
  /** Those that conflict there. */
  skipped: Commit[];
}

/** Applies commits one by one, as a rebase does. It leaves out merges, and what the other commit has already. */
export async function replay(place: InStore, commits: Commit[], onto: string): Promise<Replayed> {
  const replayed: Replayed = { commits: [], skipped: [] };
  let tree = await treeOf(place, onto);
  for (const commit of commits.filter(({ parents }) => parents.length < 2)) {
    const [parent] = commit.parents;
    const merged = parent ? await applyWork(place, { baseCommit: parent, tree: commit.tree }, tree) : undefined;
    if (!parent || !merged || merged.conflicts.length > 0) replayed.skipped.push(commit);
    else if (merged.tree !== tree || commit.tree === (await treeOf(place, parent))) {
      tree = merged.tree;
      replayed.commits.push({ ...commit, tree });
    }
  }
  return replayed;
}
