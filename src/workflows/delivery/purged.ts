// A push also publishes the commits below the task's. Some may be ones that a force-push took off the target.

import type { Commit } from "../../git/commits.ts";
import { listCommits, readCommits } from "../../git/commits.ts";
import type { History } from "../../git/history.ts";
import { targetPositions } from "../../git/history.ts";
import { inStore } from "../../git/objects.ts";
import { peekAtBranch } from "../../git/remote.ts";
import { findCommit, positionsOf } from "../../git/repository.ts";
import type { Worktree } from "../../git/worktree.ts";
import { BelayError } from "../../model/error.ts";
import type { Step } from "../../model/step.ts";
import { step } from "../../model/step.ts";

/** Returns the commits below the task's own that the remote lacks. It refuses if the target has dropped one. */
export async function requireNoDropped(
  worktree: Worktree,
  {
    id,
    remote,
    branch,
    history,
    pushedBase,
  }: { id: string; remote: string; branch: string; history: History; pushedBase?: string | undefined },
): Promise<Commit[]> {
  const { repository } = worktree;
  const place = inStore(worktree);
  const there = [(await peekAtBranch(place, remote, branch)) ?? []].flat();
  const here = [(await findCommit(repository, `refs/heads/${branch}`)) ?? []].flat();
  const [wasThere, wasEither] = await Promise.all([
    positionsOf(repository, [`refs/remotes/${remote}/${branch}`]),
    targetPositions({ ...worktree, target: branch }),
  ]);
  const droppedBelow = async (commit: string): Promise<string | undefined> => {
    const lacking = (known: string[]): Promise<string[]> => listCommits(place, [commit], [...there, ...known]);
    const [unpushed, neverThere, notHere, neverHere] = await Promise.all(
      [[], wasThere, here, [...here, ...wasEither]].map(lacking),
    );
    const dropped = (now: string[] = [], ever: string[] = []): string | undefined =>
      now.find((one) => !ever.includes(one));
    return (there.length > 0 ? dropped(unpushed, neverThere) : undefined) ?? dropped(notHere, neverHere);
  };
  const refuse = (commit: string, where: string, hint: string, next: Step): never => {
    const message = `The commit ${commit.slice(0, 12)} was taken off ${branch}, and ${where} would bring it back.`;
    throw new BelayError("history-rewritten", message, hint, { next });
  };
  const own = await droppedBelow(history.base);
  if (own) refuse(own, "this push", `bring your ${branch} up to date, then update the task.`, step("update", id));
  const pushed = pushedBase && (await droppedBelow(pushedBase));
  if (pushed)
    refuse(
      pushed,
      "the branch that was pushed before",
      "close its pull request, and deliver a fork of the task.",
      step("fork", id),
    );
  return there.length > 0 ? readCommits(place, history.roots, there) : [];
}
