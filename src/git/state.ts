// All that Git knows of a worktree besides its files, as plain data. It is what a checkpoint keeps, and what passes
// to and from an agent's Git directory, a fork and a worker.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { replaceFile } from "../process/note.ts";
import { usersRefs } from "./directory.ts";
import { lineOf, stagedEntries, stageLines } from "./entries.ts";
import type { GitPlace } from "./git.ts";
import { BELAY_IDENTITY, BYTES, git, gitRecords } from "./git.ts";
import { begunIn, noteUnderWay, underWayIn } from "./operation.ts";
import type { Refs } from "./refs.ts";
import { clash, headCommit, headRef, looseRef, readGitFile, readRefs } from "./refs.ts";
import { submodulesInPlace } from "./submodules.ts";
import type { GitState, Worktree } from "./worktree.ts";
import { indexOf } from "./worktree.ts";

export const OWN_REF = /^refs\/(heads|tags|notes)\/./;
export const STASH_LINE = /^[0-9a-f]{40,64} [0-9a-f]{40,64} [^\0\n]*$/;
const SETTLED = { merging: null, merged: null, operation: null, autostash: null };
const MERGE_MESSAGE = "Merge the task's target\n";

/** A detached HEAD, with nothing staged. */
export function stateAt(commit: string): GitState {
  return { branch: null, commit, refs: {}, ...SETTLED, stash: [], staged: [], submodules: {} };
}

/** The same branch at another commit, with nothing staged and no merge under way. */
export function movedTo(state: GitState, commit: string): GitState {
  const refs = { ...state.refs, ...(state.branch && { [state.branch]: commit }) };
  return { ...state, commit, refs, ...SETTLED, staged: [] };
}

export function withBranchRenamed(state: GitState, from: string | null, to: string | null): GitState {
  const renamed = (name: string): string => (name === `refs/heads/${from}` ? `refs/heads/${to}` : name);
  const refs = Object.fromEntries(Object.entries(state.refs).map(([name, id]) => [renamed(name), id]));
  return { ...state, refs, branch: state.branch && renamed(state.branch) };
}

export async function readState(worktree: Worktree): Promise<GitState> {
  const submodules: GitState["submodules"] = {};
  for (const submodule of submodulesInPlace(worktree)) submodules[submodule.name] = await readState(submodule);
  const refs = refsIn(worktree.gitDir, usersRefs(worktree));
  return {
    ...refs,
    ...underWayIn(worktree),
    staged: await stagedIn(worktree, indexOf(worktree), refs.commit ?? worktree.base),
    submodules,
  };
}

/** Leaves out what is as the user has it. */
export function refsIn(gitDir: string, users: Refs): Omit<GitState, "staged" | "submodules"> {
  const branch = headRef(gitDir);
  const all = readRefs(gitDir);
  const own = Object.entries(all).filter(([name, id]) => OWN_REF.test(name) && (users[name] !== id || name === branch));
  const stash = all["refs/stash"] ? readGitFile(gitDir, "logs/refs/stash")?.split("\n") : undefined;
  return {
    branch,
    commit: headCommit(gitDir),
    refs: Object.fromEntries(own),
    merging: looseRef(gitDir, "MERGE_HEAD") ?? null,
    merged: looseRef(gitDir, "AUTO_MERGE") ?? null,
    ...begunIn(gitDir),
    stash: stash?.filter((line) => STASH_LINE.test(line)) ?? [],
  };
}

export async function stagedIn(worktree: Worktree, index: string, commit: string): Promise<string[]> {
  const place = { ...worktree, index };
  const entries = await stagedEntries(place, commit);
  const lines = entries.map(lineOf);
  if (entries.every(({ status }) => status !== "U")) return lines;
  return [...lines, ...(await gitRecords(place, ["ls-files", "-z", "--unmerged"], BYTES))];
}

/** Touches no file of the worktree. The refs that `before` has and `state` lacks are deleted. */
export async function writeState(worktree: Worktree, state: GitState, before?: GitState): Promise<void> {
  const { gitDir } = worktree;
  const { branch, commit, refs, merging, merged, stash, staged } = state;
  const now = readRefs(gitDir);
  const moved = Object.entries(refs).filter(([name, id]) => now[name] !== id);
  const isInTheWay = (name: string): boolean => moved.some(([other]) => clash(name, other));
  const gone = Object.keys(now).filter((name) => !(name in refs) && (before?.refs[name] || isInTheWay(name)));
  // First, because it is what a person's Git may have locked.
  await resetIndex(worktree, commit ?? worktree.base, staged);
  await changeRefs(
    worktree,
    gone.map((name) => `delete ${name}`),
  );
  await changeRefs(
    worktree,
    moved.map(([name, id]) => `update ${name}\0${id}`),
  );
  if (branch && branch !== headRef(gitDir)) await git(worktree, ["symbolic-ref", "HEAD", branch]);
  const files = {
    ...(!branch && { HEAD: commit }),
    MERGE_HEAD: merging,
    MERGE_MSG: merging && (readGitFile(gitDir, "MERGE_MSG") ?? MERGE_MESSAGE).trimEnd(),
    AUTO_MERGE: merged,
    "logs/refs/stash": stash.join("\n"),
    "refs/stash": stashedIn(state).at(-1),
  };
  for (const [name, content] of Object.entries(files)) {
    if (content) replaceFile(join(gitDir, name), `${content}\n`);
    else rmSync(join(gitDir, name), { force: true });
  }
  noteUnderWay(worktree, state);
  for (const submodule of submodulesInPlace(worktree)) {
    const own = state.submodules[submodule.name];
    if (own) await writeState(submodule, own, before?.submodules[submodule.name]);
  }
}

/** Each command lacks only its last field, the old value, which is not checked. `create` has none. */
export async function changeRefs(place: GitPlace, commands: string[]): Promise<void> {
  const input = commands.map((command) => (command.startsWith("create ") ? `${command}\0` : `${command}\0\0`)).join("");
  if (input)
    await git(place, ["update-ref", "--no-deref", "-m", "belay", "-z", "--stdin"], { input, env: BELAY_IDENTITY });
}

export async function resetIndex(worktree: Worktree, commit: string, staged: string[] = []): Promise<void> {
  await git({ ...worktree, index: indexOf(worktree) }, ["read-tree", "--reset", "-i", commit]);
  await stageLines({ ...worktree, index: indexOf(worktree) }, staged);
}

export function stashedIn({ stash }: Pick<GitState, "stash">): string[] {
  return stash.map((line) => line.split(" ")[1] ?? "");
}

/** Without those of its submodules. */
export function commitsIn(state: Omit<GitState, "staged" | "submodules">): string[] {
  const { commit, merging, autostash, refs } = state;
  return [...new Set([commit ?? [], merging ?? [], autostash ?? [], Object.values(refs), stashedIn(state)].flat())];
}

/** All that it names, without its submodules'. */
export function objectsIn(state: GitState): string[] {
  const blobs = state.staged.flatMap((line) => /^1[02]\d+ (\w+)/.exec(line)?.[1] ?? []);
  return [...commitsIn(state), ...(state.merged ? [state.merged] : []), ...blobs];
}

/**
 * Gives the worktree what someone made of `given` elsewhere. If a person has changed it here meanwhile, theirs stands,
 * and the other's commits get a branch of their own. Returns what the person should know.
 */
export async function takeState(worktree: Worktree, given: GitState, theirs: GitState): Promise<string[]> {
  if (isDeepStrictEqual(given, theirs)) return [];
  const now = await readState(worktree);
  const parted: string[] = [];
  await writeState(worktree, combine(given, now, theirs, parted), now);
  return parted.map(
    (name) => `You and the agent both committed, so its commits are on the branch ${name} in the worktree.`,
  );
}

function combine(given: GitState, ours: GitState, theirs: GitState, parted: string[]): GitState {
  const refs = { ...ours.refs };
  const part = (commit: string): void => {
    parted.push(`agent-${commit.slice(0, 8)}`);
    refs[`refs/heads/${parted.at(-1)}`] = commit;
  };
  for (const name of Object.keys({ ...given.refs, ...theirs.refs })) {
    const [was, mine, other] = [given, ours, theirs].map((state) => state.refs[name]);
    if (other === was || other === mine) continue;
    if (mine === was && other) refs[name] = other;
    else if (mine === was) delete refs[name];
    else if (other && name.startsWith("refs/heads/")) part(other);
  }
  const hasMoved = (state: GitState): boolean => state.branch !== given.branch || state.commit !== given.commit;
  const isUntouched = !hasMoved(theirs) && isDeepStrictEqual(theirs.staged, given.staged);
  const leader =
    hasMoved(ours) || (isUntouched && theirs.merging === given.merging && theirs.operation === given.operation)
      ? ours
      : theirs;
  if (leader === ours && !theirs.branch && theirs.commit && hasMoved(theirs) && theirs.commit !== ours.commit)
    part(theirs.commit);
  const dropped = stashedIn(given).filter((commit) => !stashedIn(theirs).includes(commit));
  const isNew = (commit: string): boolean => ![...stashedIn(given), ...stashedIn(ours)].includes(commit);
  const stash = [
    ...ours.stash.filter((_, at) => !dropped.includes(stashedIn(ours)[at] ?? "")),
    ...theirs.stash.filter((_, at) => isNew(stashedIn(theirs)[at] ?? "")),
  ];
  const submodules = Object.entries(ours.submodules).map(([name, own]) => {
    const other = theirs.submodules[name];
    return [name, other ? combine(given.submodules[name] ?? own, own, other, parted) : own];
  });
  return { ...leader, refs, stash, submodules: Object.fromEntries(submodules) };
}
