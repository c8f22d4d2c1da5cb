import { findInContents } from "../../evidence/contents.ts";
import { listCommits } from "../../git/commits.ts";
import { composePush } from "../../git/compose.ts";
import type { History } from "../../git/history.ts";
import { historyOf } from "../../git/history.ts";
import { moveBranch } from "../../git/holds.ts";
import { noteLandmarks } from "../../git/landmarks.ts";
import { inStore } from "../../git/objects.ts";
import { push, remoteTip } from "../../git/remote.ts";
import { isAncestor } from "../../git/repository.ts";
import { movedTo, readState, writeState } from "../../git/state.ts";
import { headOf } from "../../git/worktree.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import { step } from "../../model/step.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { describeEvidence, describeWork } from "./body.ts";
import { graveConcerns } from "./gate.ts";
import { findGitHub, isUnavailable, openPullRequest } from "./github.ts";
import { handOverDelivery, inTime, prepareCommit } from "./prepare.ts";
import { requireNoDropped } from "./purged.ts";

/** Pushes the task's branch, then opens or reuses its pull request. */
export async function publish(run: Supervised, job: DeliveryJob): Promise<undefined> {
  const { journal } = run;
  const delivery = await pushOnce(run, job);
  journal.add({ kind: "delivery.updated", payload: delivery });
  await journal.flush();

  const { remote, branch } = delivery;
  const advise = (advice: string): undefined =>
    void journal.add({ kind: "delivery.updated", payload: { ...delivery, advice } });
  const repository = await findGitHub(run.worktree.repository, remote ?? "");
  if (!repository)
    return advise(
      `The remote is not on GitHub. Open a request to merge ${branch} into ${job.into} on ${remote}, or merge the task on this machine.`,
    );
  const task = await homeOf(run).view();
  const draft = { repository, head: branch, base: job.into, title: job.title ?? job.message.split("\n", 1)[0] ?? "" };
  try {
    const pullRequest = await inTime(run, "GitHub", ({ signal }) =>
      openPullRequest({ ...draft, summary: describeWork(task, job.body), evidence: describeEvidence(task) }, signal),
    );
    journal.add({ kind: "delivery.updated", payload: { ...delivery, pullRequest } });
  } catch (error) {
    if (!isUnavailable(error)) throw error;
    advise(`${error.message} To open the pull request, ${error.hint} Then ask for it again.`);
  }
}

/** The remote is asked first, so a push that was cut off is found there or made good, and never made twice. */
async function pushOnce(run: Supervised, job: DeliveryJob): Promise<Delivery> {
  const { journal, taskId, worktree } = run;
  const remote = job.remote ?? "";
  const branch = run.assignment.branch ?? `belay/${taskId}`;
  const earlier = homeOf(run)
    .deliveries()
    .filter((each) => each.remote === remote);
  const tip = await inTime(run, "Asking the remote", (place) => remoteTip(inStore(place), remote, branch));
  const there = earlier.findLast(({ commit }) => commit === tip);
  // A person may have pushed from the worktree.
  if (tip && !there && !(await isAncestor(worktree, tip, headOf(worktree)))) {
    const message = `${branch} on ${remote} has a commit that the task lacks, so nothing was pushed over it.`;
    throw new BelayError("remote-diverged", message, `pull it in ${worktree.path}, then run the checks.`, {
      next: step("check", taskId),
    });
  }
  if (tip) noteLandmarks(worktree, { pushed: [tip] });
  const history = await historyOf(worktree);
  const below = await inTime(run, "Asking the remote", (place) =>
    requireNoDropped(place, {
      id: taskId,
      remote,
      branch: worktree.target ?? job.into,
      history,
      pushedBase: there?.baseCommit,
    }),
  );
  if (there && !(await isAncestor(worktree, there.baseCommit, history.base))) {
    const message = `${branch} on ${remote} has a newer base than the task, so a push would undo other people's work.`;
    throw new BelayError("remote-diverged", message, "update the task first.", { next: step("update", taskId) });
  }
  const pushed = {
    state: "pushed",
    remote,
    branch,
    pullRequest: earlier.at(-1)?.pullRequest ?? null,
    advice: null,
    baseCommit: history.base,
  } as const;
  if (there?.tree === job.tree) {
    if (there.head === headOf(worktree)) await followPush(run, there.commit, history);
    return { ...there, ...pushed };
  }
  const prepared = await prepareCommit(run, job);
  const { tree } = prepared;
  for (const fact of graveConcerns(await findInContents(worktree, { baseCommit: tree, tree }, below, run.redactor)))
    prepared.object(fact, `that commit is on your ${job.into} and not on ${remote}. Take it out there, or force it.`, {
      option: "force",
    });
  const commit = await inTime(run, "Committing", (place) => composePush({ ...prepared, worktree: place }, tip));
  await handOverDelivery(run, prepared, commit);
  const delivery = { ...pushed, commit, tree, head: prepared.history.heads[0] };
  journal.add({ kind: "delivery.updated", payload: { ...delivery, state: "pushing" } });
  await journal.flush();
  await inTime(run, "Pushing", ({ repository, signal }) => push({ ...repository, signal }, remote, commit, branch));
  await followPush(run, commit, prepared.history);
  return delivery;
}

/** The task goes on from what was pushed, in its worktree and in the user's repository. */
async function followPush(
  { worktree, assignment: { branch } }: Supervised,
  commit: string,
  history: History,
): Promise<void> {
  const delivered = (await listCommits(worktree, [commit], history.roots)).map((id) => [id, history.base]);
  noteLandmarks(worktree, { pushed: [commit], delivered: Object.fromEntries(delivered) });
  if (branch) await moveBranch(worktree.repository, branch, commit);
  const state = await readState(worktree);
  // The checkpoint before this run has the commits as they were, unless a person has added one since.
  if (state.commit === history.heads[0]) await writeState(worktree, movedTo(state, commit));
}
