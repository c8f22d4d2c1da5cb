import type { Stats } from "node:fs";
import { cp, link, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { BelayError } from "../model/error.ts";
import { newId } from "../model/id.ts";
import { formatBytes } from "../model/wording.ts";
import { entriesOf, isDirect, ownStats } from "../process/paths.ts";
import { overlap } from "./diff.ts";
import type { TreeEntry } from "./entries.ts";
import {
  asBytes,
  asText,
  entriesBetween,
  linkOf,
  reversed,
  stagedEntries,
  stageEntries,
  stageLines,
} from "./entries.ts";
import { filledForeignSubmodules, withUnchangedLinks } from "./foreign.ts";
import type { GitPlace } from "./git.ts";
import { BYTES, commitTree, git, gitLine, gitRecords, joinRecords } from "./git.ts";
import { findBase } from "./history.ts";
import { includedIn } from "./include.ts";
import { withIndexCopy } from "./index-copy.ts";
import { lentFiles } from "./lent.ts";
import type { InStore } from "./objects.ts";
import { looseRef } from "./refs.ts";
import { treeOf } from "./repository.ts";
import { setupEditsOf } from "./setup-edits.ts";
import type { Submodule } from "./submodules.ts";
import { submodulesInPlace } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";
import { headOf, indexOf } from "./worktree.ts";

export interface Snapshot {
  tree: string;
  /** The same, with the files of each submodule that someone else than Belay has checked out. */
  filled: string;
  /** What setup changed and the tree leaves out. */
  setupEdits: TreeEntry[];
  /** The paths that Git reports as unmerged, and that are still as the merge left them. */
  conflicts: string[];
}

interface Edit {
  path: string;
  deleted: boolean;
  untracked?: boolean;
}

const MAX_FILE_BYTES = 4 * 1024 ** 3;
const LIMIT_MS = 5 * 60_000;

export async function snapshot(worktree: Worktree): Promise<string> {
  return (await readWorktree(worktree)).tree;
}

/**
 * The Git tree of the worktree's files: those that are tracked, and all others that are not ignored, lent or included.
 * It reads only the files that differ from HEAD. Belay's index always lists HEAD alone, so no snapshot depends on an
 * earlier one, or on what a person's index claims of a file's content.
 */
export async function readWorktree(given: Worktree): Promise<Snapshot> {
  const signal = AbortSignal.any([given.signal ?? [], AbortSignal.timeout(LIMIT_MS)].flat());
  const worktree = { ...given, signal };
  const head = headOf(worktree);
  const scratch = await withIndexCopy(worktree);
  try {
    const [records, staged] = await Promise.all([
      refreshedStatus(scratch, worktree.index, head),
      stagedEntries({ ...worktree, index: indexOf(worktree) }, head),
    ]);
    const folders = [
      ...filledForeignSubmodules(scratch).map((name) => `${asBytes(name)}/`),
      ...(await committedRepositories(scratch, head)),
    ];
    const { edits, fromIndex } = await followIndex(worktree, await openRepositories(scratch, records, folders), staged);
    const lent = new Set(lentFiles(worktree).map(asBytes));
    const included = new Set(Object.keys(includedIn(worktree)).map(asBytes));
    await stage(
      scratch,
      edits.filter(({ path, untracked }) => !lent.has(path) && !(untracked && included.has(path))),
    );
    await stageEntries(scratch, fromIndex);
    await leaveOutCommitted(scratch, new Set([...lent, ...included]));
    for (const submodule of submodulesInPlace(worktree)) await stageSubmodule(scratch, submodule);
    const setupEdits = await leaveOutSetup(scratch, head, setupEditsOf(worktree));
    const filled = await gitLine(scratch, ["write-tree"]);
    const tree = await withUnchangedLinks(worktree, head, filled);
    return { tree, filled, setupEdits, conflicts: await unresolved(worktree, staged, tree) };
  } finally {
    await rm(scratch.index, { force: true });
  }
}

/** A commit of the user's own checkout as it is now, made without touching its index or its objects. */
export async function snapshotCheckout(checkout: InStore, head: string): Promise<string> {
  const index = join(dirname(checkout.objects), `index-${newId(8)}`);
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

/** Also keeps what Git has learned of each file as `index`, for the next time. */
async function refreshedStatus(scratch: Worktree, index: string, head: string): Promise<string[]> {
  let records = await status(scratch);
  if (records.some((record) => !" ?".includes(record[0] ?? ""))) {
    await git(scratch, ["read-tree", "--reset", head]);
    records = await status(scratch);
  }
  const refreshed = `${scratch.index}-refreshed`;
  await link(scratch.index, refreshed);
  await rename(refreshed, index).finally(() => rm(refreshed, { force: true }));
  return records;
}

/** Git is never run inside a submodule from here, because that would obey settings that an agent can write. */
function status(worktree: Worktree): Promise<string[]> {
  const args = ["status", "--porcelain=v1", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
  return gitRecords(worktree, args, BYTES);
}

/** A person's index says which ignored files are tracked, and stands in for what is not checked out. */
async function followIndex(
  worktree: Worktree,
  found: Edit[],
  staged: TreeEntry[],
): Promise<{ edits: Edit[]; fromIndex: TreeEntry[] }> {
  const mayBeSparse = found.some(({ deleted }) => deleted) || staged.length > 0;
  const marked = new Set(mayBeSparse ? await skippedIn({ ...worktree, index: indexOf(worktree) }) : []);
  const isLeftOut = (path: string): boolean => marked.has(path) && !statsAt(worktree, path);
  const isEmptyLink = ({ path, after }: TreeEntry): boolean =>
    linkOf(after) !== undefined &&
    statsAt(worktree, path)?.isDirectory() === true &&
    entriesOf(join(worktree.path, asText(path))).length === 0;
  const added = staged.filter(({ status, path }) => "AU".includes(status) && isContent(statsAt(worktree, path)));
  const removed = staged.filter(({ status }) => status === "D");
  const input = joinRecords(
    removed.filter(({ path }) => isContent(statsAt(worktree, path))).map(({ path }) => `./${path}`),
  );
  const args = ["check-ignore", "--no-index", "-z", "--stdin"];
  const ignored = input ? await gitRecords(worktree, args, { ...BYTES, input, accept: [1] }) : [];
  const untracked = new Set(ignored.map((path) => path.slice("./".length)));
  return {
    edits: [
      ...found.filter(({ path }) => !isLeftOut(path) && !untracked.has(path)),
      ...added.map(({ path }) => ({ path, deleted: false, untracked: true })),
      ...[...untracked].map((path) => ({ path, deleted: true })),
    ],
    fromIndex: staged.filter((entry) => isLeftOut(entry.path) || isEmptyLink(entry)),
  };
}

/** The paths that an index marks as not checked out. */
export async function skippedIn(place: GitPlace): Promise<string[]> {
  return (await gitRecords(place, ["ls-files", "-z", "-t"], BYTES)).flatMap((record) =>
    record[0] === "S" ? record.slice(2) : [],
  );
}

function statsAt({ path: top }: Worktree, path: string): Stats | undefined {
  return isDirect(top, asText(path)) ? ownStats(Buffer.from(`${asBytes(top)}/${path}`, "latin1")) : undefined;
}

/** What Git can hold. */
function isContent(stats: Stats | undefined): boolean {
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}

/** Of the paths, those that someone has committed in the worktree. One that the base has is the project's. */
async function leaveOutCommitted(worktree: Worktree, paths: Set<string>): Promise<void> {
  if (paths.size === 0 || headOf(worktree) === worktree.base) return;
  const added = (await stagedEntries(worktree, await findBase(worktree))).filter(
    ({ status, path }) => status === "A" && paths.has(path),
  );
  await stageEntries(worktree, added.map(reversed));
}

async function leaveOutSetup(worktree: Worktree, head: string, noted: TreeEntry[]): Promise<TreeEntry[]> {
  const edits = new Map(noted.map((edit) => [edit.path, edit]));
  if (edits.size === 0) return [];
  const entries = await stagedEntries(worktree, head);
  const pathsOf = (some: TreeEntry[]): string[] => some.map(({ path }) => path);
  const others = pathsOf(entries.filter((entry) => !isDeepStrictEqual(entry, edits.get(entry.path))));
  // Where setup put a folder in place of a file or a submodule, an edit in it makes all of it the task's.
  const taken = new Set(overlap(pathsOf(entries), overlap(pathsOf(entries), others)));
  const standing = entries.filter(({ path }) => !taken.has(path));
  await stageEntries(worktree, standing.map(reversed));
  return standing;
}

async function unresolved(worktree: Worktree, staged: TreeEntry[], tree: string): Promise<string[]> {
  const unmerged = staged.filter(({ status }) => status === "U");
  const left = unmerged.length > 0 && looseRef(worktree.gitDir, "AUTO_MERGE");
  const edited = new Set(left ? (await entriesBetween(worktree, left, tree)).map(({ path }) => path) : []);
  return unmerged.flatMap(({ path }) => (edited.has(path) ? [] : asText(path)));
}

/** A repository that was made in the worktree does not outlive it, so its files count although it is committed as a link. */
async function committedRepositories(worktree: Worktree, head: string): Promise<string[]> {
  const known = submodulesInPlace(worktree).map(({ name }) => asBytes(name));
  return (await entriesBetween(worktree, worktree.base, head))
    .filter(({ path, before, after }) => linkOf(after) && !linkOf(before) && !known.includes(path))
    .flatMap(({ path }) => (entriesOf(join(worktree.path, asText(path))).length > 0 ? `${path}/` : []));
}

/**
 * Git would record a repository inside the worktree as a link, and leave out its files. An index entry below it makes
 * Git walk it as a plain folder; that entry has no file, so it is reported as deleted and goes again.
 */
async function openRepositories(worktree: Worktree, records: string[], more: string[] = []): Promise<Edit[]> {
  const submodules = submodulesInPlace(worktree).flatMap(({ name }) => [asBytes(name), `${asBytes(name)}/`]);
  const edits = records
    .filter((record) => record[1] !== " " && !submodules.includes(record.slice(3)))
    .map((record) => ({ path: record.slice(3), deleted: record[1] === "D", untracked: record[1] === "?" }));
  const folders = [...more, ...edits.map(({ path }) => path).filter((path) => path.endsWith("/"))];
  if (folders.length === 0) return edits;
  const empty = await gitLine(worktree, ["hash-object", "-w", "--stdin"]);
  await stageLines(
    worktree,
    folders.map((folder) => `100644 ${empty}\t${folder}.belay-placeholder`),
  );
  return openRepositories(worktree, await status(worktree));
}

async function stage(worktree: Worktree, edits: Edit[]): Promise<void> {
  const isGone = ({ path, deleted }: Edit): boolean => {
    const stats = deleted ? undefined : statsAt(worktree, path);
    if (stats && stats.size > MAX_FILE_BYTES) {
      const message = `${join(worktree.path, asText(path))} is larger than ${formatBytes(MAX_FILE_BYTES)}.`;
      throw new BelayError("file-too-large", message, "remove it, or have Git ignore it.");
    }
    return !stats;
  };
  const gone = new Set(edits.filter(isGone));
  for (const deleted of [true, false]) {
    const input = joinRecords(edits.filter((edit) => gone.has(edit) === deleted).map(({ path }) => path));
    const mode = deleted ? ["--force-remove"] : ["--add", "--remove", "--replace"];
    if (input) await git(worktree, ["update-index", ...mode, "-z", "--stdin"], { ...BYTES, input });
  }
}

/** Uncommitted edits in a submodule are linked as a commit of their own, so that they change the parent's tree too. */
async function stageSubmodule(parent: Worktree, submodule: Submodule): Promise<void> {
  const tree = await snapshot(submodule);
  const head = headOf(submodule);
  const isClean = tree === (await treeOf(submodule, head));
  const commit = isClean ? head : await commitTree(submodule, tree, head, "Uncommitted changes");
  await stageLines(parent, [`160000 ${commit}\t${asBytes(submodule.name)}`]);
}
