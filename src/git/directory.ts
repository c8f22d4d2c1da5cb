// A task's Git directory. It is a repository of its own, so its branches, stash and commits are the task's alone. It
// sees the user's objects and a copy of their refs, and only Belay, the user and an unconfined agent write it.

import { copyFileSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { newId } from "../model/id.ts";
import { replaceFile, writeNote } from "../process/note.ts";
import { entriesOf, ownStats, plainFilesIn } from "../process/paths.ts";
import { gitLines } from "./git.ts";
import { noteLandmarks } from "./landmarks.ts";
import { objectsOf, openStore } from "./objects.ts";
import type { Refs } from "./refs.ts";
import { clash, formatRefs, headRef, parseRefs, readGitFile } from "./refs.ts";
import { ownFile } from "./repository.ts";
import { renewSettings, startSettings } from "./settings.ts";
import { submodulesInPlace } from "./submodules.ts";
import type { Worktree } from "./worktree.ts";

/** Any other folder of a repository's Git directory is a tool's, such as git-crypt's keys. */
const GITS_OWN =
  /^(objects|refs|reftable|logs|hooks|info|lfs|modules|worktrees|branches|remotes|sequencer|rebase-.*|fsmonitor.*|belay.*)$/;
const NAMESPACES = /^(heads|tags|remotes|stash|notes|replace|bisect|rewritten|worktree)(\/|$)/;

export function createGitDirectory(worktree: Worktree): void {
  const { gitDir, objects, base, repository } = worktree;
  for (const name of ["refs/heads", "refs/tags", "info"]) mkdirSync(join(gitDir, name), { recursive: true });
  setLink(join(gitDir, "objects"), relative(gitDir, objects));
  writeFileSync(join(gitDir, "HEAD"), `${base}\n`);
  startSettings(worktree);
  if (repository.sparse) copyFileSync(repository.sparse.file, join(gitDir, "info", "sparse-checkout"));
}

/** Brings in what has changed in the user's repository: its place, its settings and its refs. */
export async function followRepository(worktree: Worktree): Promise<void> {
  const { gitDir, objects, repository, confined } = worktree;
  openStore(objects, [objectsOf(repository)]);
  writeNote(ownFile(gitDir, "repository"), repository);
  const tools = entriesOf(repository.gitDir).filter((entry) => entry.isDirectory() && !GITS_OWN.test(entry.name));
  for (const name of [
    "info/exclude",
    "info/attributes",
    ...(confined ? [] : ["hooks"]),
    ...tools.map(({ name }) => name),
  ])
    setLink(join(gitDir, name), join(repository.gitDir, name));
  const shallow = readGitFile(repository.gitDir, "shallow");
  if (shallow) replaceFile(join(gitDir, "shallow"), shallow);
  else rmSync(join(gitDir, "shallow"), { force: true });
  await Promise.all([
    renewSettings(worktree),
    copyRefs(worktree),
    ...submodulesInPlace(worktree).map(followRepository),
  ]);
}

/** The user's refs, as they were last copied. */
export function usersRefs({ gitDir }: Worktree): Refs {
  return parseRefs(readGitFile(gitDir, "belay/refs"));
}

/** They are packed, so a ref that is made or moved in the task lies over them. */
async function copyRefs(worktree: Worktree): Promise<void> {
  const { gitDir, repository, target } = worktree;
  const args = [
    "for-each-ref",
    "--format=%(objectname) %(refname) %(upstream)",
    "refs/heads",
    "refs/tags",
    "refs/remotes",
  ];
  const listed = (await gitLines(repository, args))
    .map((line) => line.split(" "))
    .filter(([, name]) => !name?.startsWith("refs/heads/belay/"));
  const made = plainFilesIn(join(gitDir, "refs")).map((path) => `refs/${path}`);
  const fitting = listed.filter(([, name = ""]) => !made.some((own) => clash(own, name)));
  const users: Refs = Object.fromEntries(fitting.map(([id, name]) => [name, id]));
  const before = usersRefs(worktree);
  // A branch that is checked out must not move under its files.
  const checkedOut = headRef(gitDir);
  const own = Object.entries(parseRefs(readGitFile(gitDir, "packed-refs"))).filter(
    ([name, id]) => before[name] !== id || name === checkedOut,
  );
  replaceFile(join(gitDir, "packed-refs"), formatRefs({ ...users, ...Object.fromEntries(own) }));
  replaceFile(ownFile(gitDir, "refs"), formatRefs(users));
  if (!target) return;
  const [tip, , upstream] = listed.find(([, name]) => name === `refs/heads/${target}`) ?? [];
  noteLandmarks(worktree, { targets: [tip ?? [], users[upstream || `refs/remotes/origin/${target}`] ?? []].flat() });
  // Git looks for a short name here first. So `git rebase main` by hand takes the branch as it is at that moment.
  if (!NAMESPACES.test(target)) setLink(join(gitDir, "refs", target), join(repository.gitDir, "refs/heads", target));
}

function setLink(path: string, target: string): void {
  if (ownStats(path)?.isSymbolicLink() === false) return;
  const fresh = `${path}.${newId(8)}.lock`;
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, fresh);
  renameSync(fresh, path);
}
