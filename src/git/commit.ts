import { existsSync } from "node:fs";
import { join } from "node:path";
import { nameSome } from "../model/abridge.ts";
import { BelayError } from "../model/error.ts";
import type { Commit } from "./commits.ts";
import { overlap } from "./diff.ts";
import { type GitPlace, git, gitLine, gitRecords, gitSetting } from "./git.ts";
import { ignoredEntries } from "./ignored.ts";
import { PLAIN_FETCH } from "./remote.ts";
import { type Repository, uncommittedPaths } from "./repository.ts";
import { whollyOrNot } from "./rollback.ts";
import { withFiltersAsBefore } from "./trusted-checkout.ts";

export async function requireIdentity(repository: Repository): Promise<void> {
  for (const role of ["AUTHOR", "COMMITTER"]) {
    if (await gitLine(repository, ["var", `GIT_${role}_IDENT`], { asUser: true, accept: [128] })) continue;
    const hint = "set `user.name` and `user.email` with `git config`.";
    throw new BelayError("no-identity", "Git does not know in whose name to commit.", hint);
  }
}

/** Commits in the user's name, and signs if their settings say so. `date` is when it was written, if not now. */
export async function commitAsUser(
  place: GitPlace,
  { tree, parents, message }: Pick<Commit, "tree" | "parents" | "message">,
  date?: string,
): Promise<string> {
  const signing = (await signs(place)) ? ["--gpg-sign"] : [];
  const args = ["commit-tree", ...signing, ...parents.flatMap((parent) => ["-p", parent]), tree];
  return gitLine(place, args, { input: message, asUser: true, env: date ? { GIT_AUTHOR_DATE: `@${date}` } : {} });
}

/** Whether `commitAsUser` would only make the same commit again. */
export async function isAsUsers(place: GitPlace, { author, committer }: Commit): Promise<boolean> {
  const user = await gitLine(place, ["var", "GIT_AUTHOR_IDENT"], { asUser: true });
  return (
    [author, committer].every(({ name, email }) => user.startsWith(`${name} <${email}> `)) && !(await signs(place))
  );
}

async function signs(place: GitPlace): Promise<boolean> {
  return (await gitSetting(place, "commit.gpgSign", "bool")) === "true";
}

/** Refuses if a checkout of the branch has uncommitted work in one of the paths. */
export async function requireRoom(repository: Repository, branch: string, paths: string[]): Promise<void> {
  const checkout = await checkoutOf(repository, branch);
  if (!checkout) return;
  const ignored = await ignoredEntries(checkout);
  const inTheWay = [
    ...overlap(await uncommittedPaths(checkout, "all"), paths),
    ...overlap(paths, ignored).filter((path) => existsSync(join(checkout.path, path))),
  ];
  if (inTheWay.length === 0) return;
  const message = `The merge would overwrite your uncommitted work in ${checkout.path}: ${nameSome(inTheWay, 10)}.`;
  throw new BelayError("uncommitted-work", message, "commit or stash it, then merge again.");
}

/** Moves a branch forward, with its checkout if it has one. Git refuses if that would lose a commit or a file. */
export async function fastForward(repository: Repository, branch: string, commit: string): Promise<void> {
  const checkout = await checkoutOf(repository, branch);
  const options = { asUser: true, env: { GIT_REFLOG_ACTION: "belay merge" } };
  const merge = ["--ff-only", "--commit", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  const args = ["merge", ...merge, "--no-verify-signatures", commit];
  // Unlike `update-ref`, a fetch also refuses a branch that is being rebased.
  if (!checkout) return void (await git(repository, [...PLAIN_FETCH, ".", `${commit}:refs/heads/${branch}`], options));
  await withFiltersAsBefore(checkout, (env) =>
    whollyOrNot(checkout, commit, () => git({ ...checkout, env }, args, options)),
  );
}

async function checkoutOf(repository: Repository, branch: string): Promise<GitPlace | undefined> {
  const lines = await gitRecords(repository, ["worktree", "list", "--porcelain", "-z"]);
  const at = lines.indexOf(`branch refs/heads/${branch}`);
  const path = lines[at - 2]?.replace(/^worktree /, "");
  return at >= 0 && path && existsSync(path) ? { path } : undefined;
}
