// A confined agent works in a Git directory of its own, which no Git outside ever opens. After its turn, Belay reads
// the refs, the index and the objects that they need from there, as data.

import { createReadStream, existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BelayError, toProblem } from "../model/error.ts";
import { readNote, writeNote } from "../process/note.ts";
import { readPlainFile } from "../process/paths.ts";
import { usersRefs } from "./directory.ts";
import type { GitPlace } from "./git.ts";
import { BYTES, git, gitLines, joinRecords, revisions } from "./git.ts";
import { admitLargeFile, largeFile, largeFilesIn } from "./lfs.ts";
import { copyObjects, listObjects, presentObjects, shareObjects, withSpareStore } from "./objects.ts";
import { ownFile } from "./repository.ts";
import { skippedIn } from "./snapshot.ts";
import { commitsIn, objectsIn, refsIn, stagedIn, stashedIn, takeState } from "./state.ts";
import { submodulesOf } from "./submodules.ts";
import type { GitState, Worktree } from "./worktree.ts";
import { agentsGitDir, indexOf } from "./worktree.ts";

const MAX_INDEX_BYTES = 512 * 1024 * 1024;
const LIMIT_MS = 10 * 60_000;

/** Call it once the agent's Git directory is filled, and before the agent starts. */
export function noteGiven(worktree: Worktree, state: GitState): void {
  writeNote(noteOf(worktree), { ...state, submodules: {} }, { flush: true });
}

/** Does nothing unless a turn is yet to be taken in. No agent may be at work. Returns what the person should know. */
export async function takeIn(worktree: Worktree): Promise<string[]> {
  const remarks: string[] = [];
  for (const submodule of submodulesOf(worktree)) remarks.push(...(await takeIn(submodule)));
  const given = readNote<GitState>(noteOf(worktree));
  if (!given) return remarks;
  const from = agentsGitDir(worktree);
  await withSpareStore(worktree.objects, [worktree.objects], async (objects) => {
    const index = join(dirname(objects), "index");
    const inspected = { ...worktree, objects, index, signal: AbortSignal.timeout(LIMIT_MS) };
    try {
      remarks.push(...(await takeState(worktree, given, await check(worktree, inspected, given))));
      if (worktree.repository.sparse) await copySkipped(inspected, { ...worktree, index: indexOf(worktree) });
    } catch (error) {
      const { code, message } = toProblem(error);
      // A lock or a full disk passes, so then it is tried again.
      if (!["git-failed", "git-unreadable"].includes(code) || /\.lock': File exists|No space left/.test(message))
        throw error;
      const kept = `${from}-refused-${Date.now()}`;
      if (existsSync(from)) renameSync(from, kept);
      remarks.push(`The agent's commits and index were not taken in, and stay in ${kept}. ${message}`);
    }
  });
  rmSync(noteOf(worktree));
  return remarks;
}

/** `inspected` has a spare store and index, which get those of the agent's files that are plain and well named. */
async function check(worktree: Worktree, inspected: Worktree, given: GitState): Promise<GitState> {
  const from = agentsGitDir(worktree);
  const refs = refsIn(from, usersRefs(worktree));
  const index = readPlainFile(join(from, "index"), MAX_INDEX_BYTES);
  if (!index || !(refs.branch ?? refs.commit))
    throw new BelayError("git-unreadable", "Its HEAD or its index is gone.", "");
  writeFileSync(inspected.index, index);
  shareObjects(join(from, "objects"), inspected.objects);
  const staged = await stagedIn(inspected, inspected.index, refs.commit ?? worktree.base);
  const theirs = { ...refs, staged, submodules: {} };
  const known = new Set(objectsIn(given));
  const tips = objectsIn(theirs).filter((object) => !known.has(object));
  if (tips.length > 0) {
    const wanted = await listObjects(inspected, tips, [], ["--not", worktree.base, ...commitsIn(given)]);
    const present = new Set(await presentObjects(worktree, wanted));
    await copyObjects(
      inspected,
      worktree,
      wanted.filter((object) => !present.has(object)),
      { checked: true },
    );
    // Git has named each object by its content, so one that was forged is missing now.
    await listObjects(worktree, tips, [], ["--not", worktree.base, ...commitsIn(given)]);
  }
  await requireWellFormed(worktree, theirs, given);
  for (const hash of largeFilesIn(join(from, "objects")))
    if (!existsSync(largeFile(worktree.objects, hash)))
      await admitLargeFile(worktree.objects, hash, createReadStream(largeFile(join(from, "objects"), hash)));
  return theirs;
}

/** Asks Git whether it would take the refs, so that a bad one is found before any is written. */
export async function requireWellFormed(worktree: Worktree, theirs: GitState, given: GitState): Promise<void> {
  const { branch, commit, merging, autostash, refs } = theirs;
  const names = [...Object.keys(refs), branch ?? []].flat().filter((name) => !(name in given.refs));
  for (const name of new Set(names)) await git(worktree, ["check-ref-format", name]);
  const branches = Object.entries(refs).flatMap(([name, id]) => (name.startsWith("refs/heads/") ? id : []));
  const fresh = [commit ?? [], merging ?? [], autostash ?? [], branches, stashedIn(theirs)]
    .flat()
    .filter((id) => !commitsIn(given).includes(id));
  if (fresh.length === 0) return;
  const types = await gitLines(worktree, ["cat-file", "--batch-check=%(objecttype)"], { input: revisions(fresh) });
  if (types.some((type) => type !== "commit")) throw new BelayError("git-unreadable", "A branch names no commit.", "");
}

/** Which files a sparse checkout leaves out is part of the index too. */
async function copySkipped(from: GitPlace, to: GitPlace): Promise<void> {
  const [wanted, marked] = await Promise.all([skippedIn(from), skippedIn(to)]);
  for (const [flag, paths] of [
    ["--no-skip-worktree", marked],
    ["--skip-worktree", wanted],
  ] as const)
    await git(to, ["update-index", flag, "-z", "--stdin"], { ...BYTES, input: joinRecords(paths), accept: [128] });
}

function noteOf({ gitDir }: Worktree): string {
  return ownFile(gitDir, "given");
}
