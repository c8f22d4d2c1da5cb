import { cp, link, readdir, rename, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { commitTree, type GitPlace, git, gitLine, gitRecords, joinRecords } from "./git.ts";
import { includedIn } from "./include.ts";
import { withIndexCopy } from "./index-copy.ts";
import { lentFiles } from "./lent.ts";
import { findCommit, treeOf } from "./repository.ts";
import { submodulesInPlace, type Worktree } from "./worktree.ts";

const BYTES = { encoding: "latin1" } as const;

/**
 * The Git tree of the worktree's files: those in its HEAD, and all others that are not ignored, lent or included.
 * It reads only the files that differ from HEAD. Belay's index always lists HEAD alone, so no snapshot depends on an
 * earlier one.
 */
export async function snapshot(worktree: Worktree): Promise<string> {
  const scratch = await withIndexCopy(worktree);
  const refreshed = `${scratch.index}-refreshed`;
  const asBytes = (paths: string[]): Set<string> => new Set(paths.map((path) => Buffer.from(path).toString("latin1")));
  const lent = asBytes(lentFiles(worktree));
  const included = asBytes(Object.keys(includedIn(worktree)));
  try {
    let records = await status(scratch);
    if (records.some((record) => !" ?".includes(record[0] ?? ""))) {
      await git(scratch, ["read-tree", "--reset", (await findCommit(worktree, "HEAD")) ?? worktree.base]);
      records = await status(scratch);
    }
    await link(scratch.index, refreshed).then(() => rename(refreshed, worktree.index));
    const folders = await Promise.all([filledForeignSubmodules(scratch), committedRepositories(scratch)]);
    const edits = await openRepositories(scratch, records, folders.flat());
    await stage(
      scratch,
      edits.filter(({ path, untracked }) => !lent.has(path) && !(untracked && included.has(path))),
    );
    if (included.size > 0) await leaveOutCommitted(scratch, included);
    for (const submodule of submodulesInPlace(worktree)) await stageSubmodule(scratch, submodule);
    return await gitLine(scratch, ["write-tree"]);
  } finally {
    for (const file of [scratch.index, refreshed]) await rm(file, { force: true });
  }
}

/** A commit of the user's own checkout as it is now, made without touching its index. */
export async function snapshotCheckout(checkout: GitPlace, head: string, index: string): Promise<string> {
  const scratch = { ...checkout, index };
  try {
    await cp(await gitLine(checkout, ["rev-parse", "--path-format=absolute", "--git-path", "index"]), index, {
      preserveTimestamps: true,
    });
    await git(scratch, ["add", "--all", "--ignore-errors"], { asUser: true, accept: [1] });
    return await commitTree(checkout, await gitLine(scratch, ["write-tree"]), head, "Uncommitted changes");
  } finally {
    await rm(index, { force: true });
  }
}

interface Edit {
  path: string;
  deleted: boolean;
  untracked?: boolean;
}

/** Of the paths, those that someone has committed in the worktree. One that the base has is the project's. */
async function leaveOutCommitted(worktree: Worktree, paths: Set<string>): Promise<void> {
  const args = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", worktree.base];
  const added = (await gitRecords(worktree, args, BYTES)).filter((path) => paths.has(path));
  await stage(
    worktree,
    added.map((path) => ({ path, deleted: true })),
  );
}

/** Git is never run inside a submodule from here, because that would obey settings that an agent can write. */
function status(worktree: Worktree): Promise<string[]> {
  return gitRecords(
    worktree,
    ["status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"],
    BYTES,
  );
}

/** A submodule that Belay did not check out has no repository that outlives the worktree, so its files count as plain ones. */
async function filledForeignSubmodules(worktree: Worktree): Promise<string[]> {
  const filled: string[] = [];
  for (const name of worktree.emptySubmodules) {
    const files = await readdir(join(worktree.path, name)).catch((): string[] => []);
    if (files.length > 0) filled.push(`${Buffer.from(name).toString("latin1")}/`);
  }
  return filled;
}

/** Nor does a repository that was made in the worktree and committed there as a link. */
async function committedRepositories(worktree: Worktree): Promise<string[]> {
  const args = ["diff-tree", "-r", "-z", "--ignore-submodules=none", "--diff-filter=AT", worktree.base, "HEAD", "--"];
  // A HEAD that names no commit has no links.
  const added = await git(worktree, args, { ...BYTES, accept: [128] });
  return [...added.matchAll(/(?<=^|\0):\d+ 160000 [^\0]*\0([^\0]*)/g)].map(([, path]) => `${path}/`);
}

/**
 * Git would record a repository inside the worktree as a link, and leave out its files. An index entry below it makes
 * Git walk it as a plain folder; that entry has no file, so it is reported as deleted and goes again.
 */
async function openRepositories(worktree: Worktree, records: string[], more: string[] = []): Promise<Edit[]> {
  const edits = records
    .filter((record) => record[1] !== " ")
    .map((record) => ({ path: record.slice(3), deleted: record[1] === "D", untracked: record[1] === "?" }));
  const folders = [...more, ...edits.map(({ path }) => path).filter((path) => path.endsWith("/"))];
  if (folders.length === 0) return edits;
  const empty = await gitLine(worktree, ["hash-object", "-w", "--stdin"]);
  const input = joinRecords(folders.map((folder) => `100644 ${empty}\t${folder}.belay-placeholder`));
  await git(worktree, ["update-index", "--replace", "-z", "--index-info"], { ...BYTES, input });
  return openRepositories(worktree, await status(worktree));
}

async function stage(worktree: Worktree, edits: Edit[]): Promise<void> {
  for (const deleted of [true, false]) {
    const input = joinRecords(edits.filter((edit) => edit.deleted === deleted).map(({ path }) => path));
    const mode = deleted ? ["--force-remove"] : ["--add", "--remove", "--replace"];
    if (input) await git(worktree, ["update-index", ...mode, "-z", "--stdin"], { ...BYTES, input });
  }
}

/** Uncommitted edits in a submodule are linked as a commit of their own, so that they change the parent's tree too. */
async function stageSubmodule(parent: Worktree, submodule: Worktree): Promise<void> {
  const tree = await snapshot({ ...submodule, signal: parent.signal });
  const head = (await findCommit(submodule, "HEAD")) ?? submodule.base;
  const clean = tree === (await treeOf(submodule, head));
  const commit = clean ? head : await commitTree(submodule, tree, head, "Uncommitted changes");
  const input = joinRecords([`160000 ${commit}\t${relative(parent.path, submodule.path)}`]);
  await git(parent, ["update-index", "--replace", "-z", "--index-info"], { input });
}
