// The commits that a delivery makes of a task's: in the user's name, signed as they sign, and without their private files.

import { isDeepStrictEqual } from "node:util";
import { commitAsUser, isAsUsers } from "./commit.ts";
import type { Commit, Replayed } from "./commits.ts";
import { listCommits, replay } from "./commits.ts";
import type { TreeEntry } from "./entries.ts";
import { asBytes, entriesBetween, reversed, withEntries } from "./entries.ts";
import type { GitPlace } from "./git.ts";
import { gitLines } from "./git.ts";
import type { History } from "./history.ts";
import { publishedOf } from "./history.ts";
import { includedIn } from "./include.ts";
import { everLent } from "./lent.ts";
import type { Work } from "./merge.ts";
import { inStore } from "./objects.ts";
import { isAncestor, treeOf } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

export interface Delivered {
  worktree: Worktree;
  history: History;
  /** The task's files. */
  tree: string;
  /** For what is uncommitted, or with `squash` for all. */
  message: string;
  /** The messages of its commits as the hooks left them, by id. */
  messages: Map<string, string>;
  squash: boolean;
}

/** What the branch is to point at. `merged` is the task's work on its tip, and `own` the commits that it lacks. */
export async function composeMerge(delivered: Delivered, merged: Work, own: Commit[], branch: string): Promise<string> {
  const { worktree, history, squash, message } = delivered;
  const { baseCommit: tip, tree } = merged;
  const place = inStore(worktree);
  if (squash || own.length === 0) return commitAsUser(place, { tree, parents: [tip], message });
  if (history.base === tip && own.length === history.commits.length) return adopt(delivered);
  // Otherwise its history holds what the branch has dropped or has in another form.
  const canMerge = own.length === history.own.length && (await listCommits(place, history.roots, [tip])).length === 0;
  const mustMerge = canMerge && (await publishedOf(worktree, history)).size > 0;
  const replayed = mustMerge ? undefined : await replay(place, own, tip);
  if (replayed && (!canMerge || replayed.skipped.length === 0)) return chain(delivered, replayed, merged);
  const subject = message.split("\n", 1)[0];
  return commitAsUser(place, {
    tree,
    parents: [tip, await adopt(delivered)],
    message: `Merge into ${branch}: ${subject}\n`,
  });
}

/** What is to be pushed. It builds on `tip`, which the remote has, so nothing that was pushed is rewritten. */
export async function composePush(delivered: Delivered, tip: string | undefined): Promise<string> {
  const { worktree, history, tree, message, squash } = delivered;
  const place = inStore(worktree);
  if (squash || history.commits.length === 0) {
    const parents = await independent(place, [tip ?? [], history.roots].flat());
    const isThere = tip && parents.join() === tip && (await treeOf(place, tip)) === tree;
    return isThere ? tip : commitAsUser(place, { tree, parents, message });
  }
  const commit = await adopt(delivered);
  if (!tip || (await isAncestor(place, tip, commit))) return commit;
  // The task was rewound to before that push.
  if (await isAncestor(place, commit, tip)) return commitAsUser(place, { tree, parents: [tip], message });
  return commitAsUser(place, {
    tree,
    parents: [tip, commit],
    message: "Merge the commits that were rewritten after the last push\n",
  });
}

/** The task's history as it is shaped, with one more commit for what is uncommitted. */
async function adopt(delivered: Delivered): Promise<string> {
  const { worktree, history, tree, messages } = delivered;
  const place = inStore(worktree);
  const published = await publishedOf(worktree, history);
  const copies = new Map<string, string>();
  const copyOf = (id: string): string => copies.get(id) ?? id;
  for (const commit of history.commits.filter(({ id }) => !published.has(id))) {
    const wanted = {
      ...commit,
      tree: await withoutPrivateFiles(delivered, commit.tree),
      parents: commit.parents.length > 0 ? commit.parents.map(copyOf) : history.roots,
      message: messages.get(commit.id) ?? commit.message,
    };
    if (!isDeepStrictEqual(wanted, commit) || !(await isAsUsers(place, commit)))
      copies.set(commit.id, await commitAsUser(place, wanted, commit.author.date));
  }
  const [head = "", ...others] = await independent(place, history.heads.map(copyOf));
  if (others.length === 0 && (await treeOf(place, head)) === tree) return head;
  return commitAsUser(place, { tree, parents: [head, ...others], message: delivered.message });
}

/** The commits one after another on the tip. The last brings the rest of the tree, and the messages of those that were skipped. */
async function chain(
  delivered: Delivered,
  { commits, skipped }: Replayed,
  { baseCommit, tree }: Work,
): Promise<string> {
  const place = inStore(delivered.worktree);
  const messageOf = ({ id, message }: Commit): string => delivered.messages.get(id) ?? message;
  let tip = baseCommit;
  for (const commit of commits) {
    const own = await withoutPrivateFiles(delivered, commit.tree, baseCommit);
    tip = await commitAsUser(place, { tree: own, parents: [tip], message: messageOf(commit) }, commit.author.date);
  }
  if ((await treeOf(place, tip)) === tree) return tip;
  const message = `${[delivered.message, ...skipped.map(messageOf)].map((text) => text.trim()).join("\n\n")}\n`;
  return commitAsUser(place, { tree, parents: [tip], message });
}

/** Without the files that the worktree was given or lent, unless the task's own tree or `base` has them. */
async function withoutPrivateFiles(
  { worktree, history, tree: final }: Delivered,
  tree: string,
  base = history.base,
): Promise<string> {
  const names = new Set([...Object.keys(includedIn(worktree)), ...everLent(worktree)].map(asBytes));
  if (names.size === 0) return tree;
  const addedIn = async (to: string): Promise<TreeEntry[]> =>
    (await entriesBetween(worktree, base, to)).filter(({ path, status }) => status === "A" && names.has(path));
  const kept = (await addedIn(final)).map(({ path }) => path);
  return withEntries(worktree, tree, (await addedIn(tree)).filter(({ path }) => !kept.includes(path)).map(reversed));
}

/** In the same order, without those that another contains. */
async function independent(place: GitPlace, commits: string[]): Promise<string[]> {
  const unique = [...new Set(commits)];
  const kept = unique.length > 1 ? await gitLines(place, ["merge-base", "--independent", ...unique]) : unique;
  return unique.filter((commit) => kept.includes(commit));
}
