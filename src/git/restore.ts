import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { nameSome } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import { entriesOf, foldersAbove, ownStats } from "../process/paths.ts";
import { addSubmodule } from "./create.ts";
import { overlap } from "./diff.ts";
import { asText, entriesBetween, linkOf, stagedEntries, stageEntries, withEntries } from "./entries.ts";
import { withTrustedFilters } from "./filters.ts";
import { git, gitLine, joinRecords } from "./git.ts";
import { withIndexCopy } from "./index-copy.ts";
import { findCommit } from "./repository.ts";
import { noteSetupEdits, setupEditsOf } from "./setup-edits.ts";
import { readWorktree, snapshot } from "./snapshot.ts";
import { readState, stateAt, writeState } from "./state.ts";
import type { Submodule } from "./submodules.ts";
import { committedPart, submodulesInPlace } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";
import { headOf, indexOf } from "./worktree.ts";

const NAMED_PATHS = 5;

/**
 * Turns a worktree that holds the tree `from` into one that holds `to`, with its submodules. It refuses, before it
 * touches any file, if one that it would replace is not as in `from`. Other ignored files stay.
 */
export async function advanceTree(worktree: Worktree, from: string, to: string): Promise<void> {
  await (await planAdvance(worktree, from, to))();
}

/** The same in two parts: this refuses, and what it returns does it. */
export async function planAdvance(worktree: Worktree, from: string, to: string): Promise<() => Promise<void>> {
  const steps = from === to ? [] : await planSteps(worktree, from, to);
  return async () => {
    for (const step of steps) await step();
  };
}

type Step = () => Promise<unknown>;

async function planSteps(worktree: Worktree, from: string, to: string): Promise<Step[]> {
  const entries = await entriesBetween(worktree, from, to);
  const changed = entries.map(({ path }) => path);
  const edits = setupEditsOf(worktree).length > 0 ? (await readWorktree(worktree)).setupEdits : [];
  const start = await withEntries(worktree, from, edits);
  const replaced = overlap(
    edits.map(({ path }) => path),
    changed,
  );
  const end = await withEntries(
    worktree,
    to,
    edits.filter(({ path }) => !replaced.includes(path)),
  );
  const inTheWay = await entriesBetween(worktree, start, await withObstacles(worktree, start, end));
  if (inTheWay.length > 0)
    throw refusal(
      worktree,
      inTheWay.map(({ path }) => asText(path)),
    );
  await fromTree(worktree, start, (scratch) => git(scratch, ["read-tree", "--dry-run", "-m", "-u", start, end]));

  const leaving: Step[] = [];
  const following: Step[] = [];
  for (const { path, before, after } of entries.filter((entry) => linkOf(entry.before) ?? linkOf(entry.after))) {
    const was = linkOf(before);
    const commit = linkOf(after);
    const submodule = submodulesInPlace(worktree).find(({ name }) => name === asText(path));
    if (!submodule || !was) {
      if (commit) following.push(() => addSubmodule(worktree, asText(path), commit));
    } else if (commit) {
      await requireCommit(submodule, commit);
      following.push(...(await planSteps(submodule, was, commit)), () => detachAt(submodule, commit));
    } else {
      const empty = await gitLine(submodule, ["mktree"]);
      leaving.push(...(await planSteps(submodule, was, empty)), () => rm(join(submodule.path, ".git")));
    }
  }
  const own: Step = () => fromTree(worktree, start, (scratch) => git(scratch, ["read-tree", "-m", "-u", start, end]));
  return [...leaving, own, ...following];
}

/** Makes the files as they were before setup changed them. */
export async function undoSetupEdits(worktree: Worktree): Promise<void> {
  if (setupEditsOf(worktree).length === 0) return;
  const { tree, setupEdits } = await readWorktree(worktree);
  const start = await withEntries(worktree, tree, setupEdits);
  await fromTree(worktree, start, (scratch) => git(scratch, ["read-tree", "-m", "-u", start, tree]));
  noteSetupEdits(worktree, []);
}

async function requireCommit(submodule: Submodule, commit: string): Promise<void> {
  if (await findCommit(submodule, commit)) return;
  const message = `Your checkout lacks the commit ${commit.slice(0, 12)} of the submodule ${submodule.name}.`;
  throw new BelayError("submodule-missing", message, "run `git submodule update --init --recursive` there.");
}

async function detachAt(submodule: Submodule, link: string): Promise<void> {
  const commit = await committedPart(submodule, link);
  if (commit === headOf(submodule)) return;
  await writeState(submodule, { ...stateAt(commit), stash: (await readState(submodule)).stash });
}

/** `from`, with the ignored files that lie where `to` has others. Git would replace those without a word. */
export async function withObstacles(worktree: Worktree, from: string, to: string): Promise<string> {
  const added = (await entriesBetween(worktree, from, to)).filter(({ status }) => status === "A" || status === "T");
  const submodules = submodulesInPlace(worktree).map(({ name }) => name);
  const obstacles = new Set(added.flatMap(({ path }) => obstacleTo(worktree.path, asText(path)) ?? []));
  const files = [...obstacles].flatMap((path) => filesAt(worktree.path, path, submodules));
  const nested = files.filter((path) => basename(path) === ".git");
  if (nested.length > 0) throw refusal(worktree, nested);
  if (files.length === 0) return from;
  return fromTree(worktree, from, async (scratch) => {
    await git(scratch, ["update-index", "--add", "--replace", "-z", "--stdin"], { input: joinRecords(files) });
    return gitLine(scratch, ["write-tree"]);
  });
}

/** Whatever is at the path, or a file where the path needs a folder. */
function obstacleTo(root: string, path: string): string | undefined {
  return [...foldersAbove(path), path].find((part) => {
    const stats = ownStats(join(root, part));
    return stats && (part === path || !stats.isDirectory());
  });
}

/** A repository's `.git` counts as one file. A submodule that is there answers for its own. */
function filesAt(root: string, path: string, submodules: string[]): string[] {
  const stats = ownStats(join(root, path));
  if (submodules.includes(path)) return [];
  if (stats?.isFile() || stats?.isSymbolicLink() || basename(path) === ".git") return [path];
  return entriesOf(join(root, path)).flatMap(({ name }) => filesAt(root, join(path, name), submodules));
}

function refusal({ path }: Worktree, paths: string[]): BelayError {
  const message = `That would overwrite what Belay cannot save in ${path}: ${nameSome(paths, NAMED_PATHS)}.`;
  return new BelayError("files-in-the-way", message, "move that away, and try again.");
}

async function fromTree<T>(worktree: Worktree, tree: string, step: (scratch: Worktree) => Promise<T>): Promise<T> {
  const scratch = await withIndexCopy(worktree);
  try {
    await git(scratch, ["read-tree", "--reset", tree]);
    await git(scratch, ["update-index", "-q", "--ignore-submodules", "--refresh"]);
    return await step(scratch);
  } finally {
    await rm(scratch.index, { force: true });
  }
}

/** Stages what the tree has and a snapshot would now miss, such as a new file that has come to be ignored. */
export async function holdTree(worktree: Worktree, tree: string): Promise<void> {
  const place = { ...worktree, index: indexOf(worktree) };
  const staged = await stagedEntries(place, headOf(worktree));
  const unmerged = staged.flatMap(({ path, status }) => (status === "U" ? path : []));
  const missed = await entriesBetween(worktree, await snapshot(worktree), tree);
  await stageEntries(
    place,
    missed.filter(({ path }) => !unmerged.includes(path)),
  );
}

/** Takes away again the unchanged files that a restore has written outside a sparse checkout. */
export async function leaveSparse(worktree: Worktree): Promise<void> {
  if (!worktree.repository.sparse) return;
  const place = { ...(await withTrustedFilters(worktree)), index: indexOf(worktree) };
  const sparse = { settings: ["core.sparseCheckout=true"] };
  await git(place, ["update-index", "-q", "--unmerged", "--refresh"], sparse);
  await git(place, ["sparse-checkout", "reapply"], sparse);
}
