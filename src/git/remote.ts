import { BelayError, toProblem } from "../model/error.ts";
import { type GitPlace, git, gitLine, gitLines, gitSetting } from "./git.ts";
import { usesLargeFiles } from "./lfs.ts";
import type { InStore } from "./objects.ts";
import { findCommit } from "./repository.ts";

const AS_USER = { asUser: true };

/** For a fetch that moves the one ref that it names, and does nothing more. */
export const PLAIN_FETCH = ["fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];

export function remotesOf(place: GitPlace): Promise<string[]> {
  return gitLines(place, ["remote"]);
}

/** Where the user has told Git to push the branch, if they have. */
export async function chosenPushRemote(place: GitPlace, branch: string): Promise<string | undefined> {
  return (await gitSetting(place, `branch.${branch}.pushRemote`)) ?? gitSetting(place, "remote.pushDefault");
}

/** Where a task for the branch is pushed. By custom, `upstream` is someone else's if there is an `origin`. */
export async function remoteFor(place: GitPlace, branch: string): Promise<string> {
  const names = await remotesOf(place);
  const tracked = await gitSetting(place, `branch.${branch}.remote`);
  const wanted = [
    await chosenPushRemote(place, branch),
    tracked === "upstream" ? "origin" : tracked,
    tracked,
    "origin",
  ];
  const remote = wanted.find((name) => name && names.includes(name)) ?? (names.length === 1 ? names[0] : undefined);
  if (remote) return remote;
  if (names.length > 0)
    throw new BelayError("no-remote", `It is unclear which remote to push to.`, "set `remote.pushDefault` in Git.");
  throw new BelayError("no-remote", "This repository has no remote.", "add one, or merge the task on this machine.");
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
  await git(place, ["push", ...flags, "--", remote, `${commit}:refs/heads/${branch}`], AS_USER).catch(
    (cause: unknown) => {
      const { message } = toProblem(cause);
      if (!message.includes("[remote rejected]")) throw cause;
      const said =
        message.match(/(?<=^(git push failed: )?remote: +)\S.*|(?<=\[remote rejected\].*\().*(?=\))/gm) ?? [];
      const hint = "meet the remote's rule. If it is about the branch's name, give another.";
      const refusal = `${remote} rejected ${branch}: ${said.map((line) => line.trim()).join(" ")}`;
      throw new BelayError("push-rejected", refusal, hint, { option: "branch", cause });
    },
  );
}

/** `source` is a remote's name, or else an address. Returns the branch's commit. */
export async function fetchBranch(place: GitPlace, source: string, branch: string): Promise<string> {
  const isNamed = (await remotesOf(place)).includes(source);
  const ref = isNamed ? `refs/remotes/${source}/${branch}` : `refs/belay/upstream/${branch}`;
  await git(place, [...PLAIN_FETCH, "--", source, `+refs/heads/${branch}:${ref}`], AS_USER);
  return gitLine(place, ["rev-parse", "--verify", ref]);
}

/** Brings a remote's branch into the task's store, and moves no ref. Undefined if the remote has no such branch. */
export async function peekAtBranch(place: InStore, remote: string, branch: string): Promise<string | undefined> {
  const tip = await remoteTip(place, remote, branch);
  if (!tip || (await findCommit(place, tip))) return tip;
  const address = await pushAddress(place, remote);
  await git(place, [...PLAIN_FETCH, "--refmap=", "--", address, `refs/heads/${branch}`], AS_USER);
  return tip;
}

/** An address stands for itself. */
export async function pushAddress(place: GitPlace, remote: string): Promise<string> {
  if (!(await remotesOf(place)).includes(remote)) return remote;
  return gitLine(place, ["remote", "get-url", "--push", "--", remote], AS_USER);
}
