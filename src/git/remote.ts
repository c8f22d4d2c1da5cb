import { BelayError } from "../model/error.ts";
import { type GitPlace, git, gitLine, gitSetting } from "./git.ts";
import { usesLargeFiles } from "./lfs.ts";
import type { InStore } from "./objects.ts";
import { findCommit } from "./repository.ts";

const AS_USER = { asUser: true };

/** For a fetch that moves the one ref that it names, and does nothing more. */
export const PLAIN_FETCH = ["fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];

/** Where a push of the branch would go. */
export async function remoteFor(place: GitPlace, branch: string): Promise<string> {
  const names = (await gitLine(place, ["remote"])).split("\n").filter(Boolean);
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const wanted = [...(await Promise.all(keys.map((key) => gitSetting(place, key)))), "origin"];
  const remote = wanted.find((name) => name && names.includes(name)) ?? (names.length === 1 ? names[0] : undefined);
  if (remote) return remote;
  if (names.length > 0)
    throw new BelayError("no-remote", `It is unclear which remote to push to.`, "set `remote.pushDefault` in Git.");
  throw new BelayError("no-remote", "This repository has no remote.", "add one, or merge the task on this machine.");
}

/** As written, and as the user's `insteadOf` settings expand it. */
export async function addressesOf(place: GitPlace, remote: string): Promise<string[]> {
  const expanded = await gitLine(place, ["remote", "get-url", "--", remote], AS_USER);
  return [(await gitSetting(place, `remote.${remote}.url`)) ?? expanded, expanded];
}

/** Asks the remote itself. */
export async function remoteTip(place: GitPlace, remote: string, branch: string): Promise<string | undefined> {
  const address = await pushAddress(place, remote);
  const lines = (await git(place, ["ls-remote", "--", address, `refs/heads/${branch}`], AS_USER)).split("\n");
  return lines.find((line) => line.endsWith(`\trefs/heads/${branch}`))?.split("\t")[0];
}

/** Never forced, and it leaves the user's settings as they are. */
export async function push(place: GitPlace, remote: string, commit: string, branch: string): Promise<void> {
  // Git LFS uploads from a hook, and Belay runs none.
  if (await usesLargeFiles(place, commit)) await git(place, ["lfs", "push", remote, commit], AS_USER);
  const flags = ["--no-follow-tags", "--recurse-submodules=no"];
  await git(place, ["push", ...flags, "--", remote, `${commit}:refs/heads/${branch}`], AS_USER);
}

export async function fetchBranch(place: GitPlace, remote: string, branch: string): Promise<void> {
  const refspec = `+refs/heads/${branch}:refs/remotes/${remote}/${branch}`;
  await git(place, [...PLAIN_FETCH, "--", remote, refspec], AS_USER);
}

/** Brings a remote's branch into the task's store, and moves no ref. Undefined if the remote has no such branch. */
export async function peekAtBranch(place: InStore, remote: string, branch: string): Promise<string | undefined> {
  const tip = await remoteTip(place, remote, branch);
  if (!tip || (await findCommit(place, tip))) return tip;
  const address = await pushAddress(place, remote);
  await git(place, [...PLAIN_FETCH, "--refmap=", "--", address, `refs/heads/${branch}`], AS_USER);
  return tip;
}

function pushAddress(place: GitPlace, remote: string): Promise<string> {
  return gitLine(place, ["remote", "get-url", "--push", "--", remote], AS_USER);
}
