import { commitAsUser } from "../../git/commit.ts";
import { push, remoteTip } from "../../git/remote.ts";
import { isAncestor } from "../../git/repository.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import type { Supervised } from "../../runs/supervise.ts";
import type { Store } from "../../store/store.ts";
import { getTask } from "../../store/tasks.ts";
import { everyPayload } from "../../tasks/history.ts";
import { viewTask } from "../../tasks/view.ts";
import { moveTaskBranch } from "../base.ts";
import { describeEvidence } from "./body.ts";
import { findGitHub, isUnavailable, openPullRequest } from "./github.ts";
import { inTime, prepareCommit } from "./prepare.ts";

/** Pushes the task's branch, then opens or reuses its pull request. */
export async function publish(store: Store, run: Supervised, job: DeliveryJob): Promise<undefined> {
  const { journal, taskId } = run;
  const delivery = await pushOnce(store, run, job);
  journal.add({ kind: "delivery.updated", payload: delivery });
  await journal.flush();
  await moveTaskBranch(store, run, delivery.commit);

  const { remote, branch } = delivery;
  const advise = (advice: string): undefined =>
    void journal.add({ kind: "delivery.updated", payload: { ...delivery, advice } });
  const repository = await findGitHub(run.worktree.repository, remote ?? "");
  if (!repository)
    return advise(
      `The remote is not on GitHub. Open a request to merge ${branch} into ${job.into} on ${remote}, or run \`belay merge ${taskId}\`.`,
    );
  const task = await viewTask(store, getTask(store, taskId), "whole");
  const draft = { repository, head: branch, base: job.into, title: job.message.split("\n", 1)[0] ?? "" };
  try {
    const pullRequest = await inTime(run, "GitHub", ({ signal }) =>
      openPullRequest({ ...draft, evidence: describeEvidence(task) }, signal),
    );
    journal.add({ kind: "delivery.updated", payload: { ...delivery, pullRequest } });
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    advise(`${error.message} To open the pull request, ${error.hint} Then run \`belay pr ${taskId}\` again.`);
  }
}

/** The remote is asked first, so a push that was cut off is found there or made good, and never made twice. */
async function pushOnce(store: Store, run: Supervised, job: DeliveryJob): Promise<Delivery> {
  const { journal, taskId, worktree } = run;
  const [remote, branch] = [job.remote ?? "", run.assignment.branch ?? `belay/${taskId}`];
  const earlier = everyPayload(store, taskId, "delivery.updated").filter((each) => each.remote === remote);
  const tip = await inTime(run, "Asking the remote", (place) => remoteTip(place, remote, branch));
  const there = earlier.findLast(({ commit }) => commit === tip);
  if (tip && !there) {
    const message = `${branch} on ${remote} has a commit that Belay did not push, so nothing was pushed over it.`;
    throw new BelayError(
      "remote-diverged",
      message,
      `start a task from it: fetch, then \`belay run --base ${remote}/${branch}\`.`,
    );
  }
  if (there && !(await isAncestor(worktree.repository, there.baseCommit, worktree.base))) {
    const message = `${branch} on ${remote} has a newer base than the task, so a push would undo other people's work.`;
    throw new BelayError("remote-diverged", message, `run \`belay update ${taskId}\` first.`);
  }
  const pushed = {
    state: "pushed",
    remote,
    branch,
    pullRequest: earlier.at(-1)?.pullRequest ?? null,
    advice: null,
    baseCommit: worktree.base,
  } as const;
  if (there?.tree === job.tree) return { ...pushed, commit: there.commit, tree: there.tree };

  const { tree, message } = await prepareCommit(store, run, job);
  // After an update the new base is a second parent, so the pull request shows only the task's work.
  const parents = !tip
    ? [worktree.base]
    : (await isAncestor(worktree.repository, worktree.base, tip))
      ? [tip]
      : [tip, worktree.base];
  const commit = await inTime(run, "Committing", (place) => commitAsUser(place, tree, parents, message));
  journal.add({ kind: "delivery.updated", payload: { ...pushed, state: "pushing", commit, tree } });
  await journal.flush();
  await inTime(run, "Pushing", (place) => push(place, remote, commit, branch));
  return { ...pushed, commit, tree };
}
