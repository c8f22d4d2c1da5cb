// A merge waits in its repository's queue. The run at the head lands a group, and tells the others how it went.

import { fastForward } from "../../git/commit.ts";
import { listCommits } from "../../git/commits.ts";
import { composeMerge } from "../../git/compose.ts";
import { noteLandmarks } from "../../git/landmarks.ts";
import { isAncestor } from "../../git/repository.ts";
import { nameSome } from "../../model/abridge.ts";
import { toError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import { step } from "../../model/step.ts";
import { STOPPED } from "../../runs/outcome.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { tipOf } from "../base.ts";
import { checksOf, formGroup, type Member, passingPart } from "./group.ts";
import { handOverDelivery, inTime, type Prepared, prepareCommit } from "./prepare.ts";

/** Lands the task on top of a branch. */
export async function merge(run: Supervised, job: DeliveryJob): Promise<undefined> {
  const prepared = await prepareCommit(run, job);
  const { tree, message, messages, history } = prepared;
  try {
    await run.journal.flush();
    const verdict = await homeOf(run).queue.enter(
      { tree, message, messages: [...messages], heads: history.heads },
      run.signal,
    );
    if (verdict && verdict !== "landed") throw toError(verdict);
    // The run before may have been killed between moving the branch and saying so.
    while (!verdict && !(await hasLanded(run, tree))) await lead(run, job.into, prepared);
  } catch (error) {
    // A stop comes too late once the head of the queue has begun to land this.
    await homeOf(run).queue.settled();
    if (!(await hasLanded(run, tree))) {
      run.signal.throwIfAborted();
      throw error;
    }
  }
  run.journal.add({
    kind: "delivery.updated",
    payload: { ...(homeOf(run).evidence().delivery as Delivery), state: "merged" },
  });
  await run.journal.flush();
}

async function hasLanded(run: Supervised, tree: string): Promise<boolean> {
  const { delivery } = homeOf(run).evidence();
  const isIntended = delivery?.state === "merging" && delivery.tree === tree;
  return isIntended && isAncestor(run.worktree.repository, delivery.commit, `refs/heads/${delivery.branch}`);
}

/** Lands the longest part of the group that passes, and turns away the first that fails. If that is this run, it throws. */
async function lead(run: Supervised, branch: string, prepared: Prepared): Promise<void> {
  const { queue } = homeOf(run);
  const { repository } = run.worktree;
  const waiting = await queue.waiting(run.signal);
  // The queue knows of a stop before this process does.
  if (waiting[0]?.runId !== run.assignment.runId) throw STOPPED;
  const tip = await tipOf(repository, branch);
  const group = await formGroup(run, waiting, tip);
  const { passed, failed } = await passingPart(run, group, tip);
  const facts = failed.map((name) => `${name} fails or changes files on the merge with ${branch}`);
  const hint = "an update brings that into the task.";
  if (passed === 0) for (const fact of facts) prepared.object(fact, hint, { next: step("update", run.taskId) });
  // A merge that is forced is in a group of its own.
  const landing = group.slice(0, passed || 1);
  const commits = await inTime(run, "Committing", ({ signal }) => compose(landing, tip, branch, signal));
  // The person went on working while the checks ran.
  if ((await tipOf(repository, branch)) !== tip) return;
  run.signal.throwIfAborted();
  await run.journal.flush();
  if (!queue.intend(await handOverAll(landing, commits, { tip, branch, isChecked: passed > 0 }))) return;
  await fastForward(repository, branch, commits.at(-1) as string);
  for (const { runId } of landing.slice(1)) queue.judge(runId, "landed");
  const culprit = passed > 0 && group[passed];
  if (!culprit) return;
  const message = `Nothing was delivered: ${facts.join("; ")}, which now has ${nameSome(
    landing.map(({ taskId }) => `task ${taskId}`),
    5,
  )}.`;
  queue.judge(culprit.runId, { code: "evidence-refuses", message, hint, next: step("update", culprit.taskId) });
}

/** The last commit of each member, each on top of the one before. */
async function compose(
  members: Member[],
  tip: string,
  branch: string,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const commits: string[] = [];
  for (const { delivered, merged, own } of members) {
    const worktree = { ...delivered.worktree, signal };
    commits.push(
      await composeMerge({ ...delivered, worktree }, { baseCommit: commits.at(-1) ?? tip, tree: merged }, own, branch),
    );
  }
  return commits;
}

/** Gives the user's repository the commits. Every member's delivery names the last, since the branch is never at another. */
async function handOverAll(
  members: Member[],
  commits: string[],
  { tip, branch, isChecked }: { tip: string; branch: string; isChecked: boolean },
): Promise<[string, Delivery][]> {
  const landed = members.at(-1) as Member;
  const checks = isChecked ? checksOf(members).map(({ name }) => name) : [];
  const landing = { tree: landed.merged, checks, tasks: members.map(({ taskId }) => taskId) };
  const deliveries: [string, Delivery][] = [];
  for (const [at, member] of members.entries()) {
    const { worktree, history, tree } = member.delivered;
    const below = commits[at - 1] ?? tip;
    await handOverDelivery(member, member.delivered, commits[at] as string);
    const made = await listCommits(worktree, [commits[at] as string], [below]);
    noteLandmarks(worktree, { made: Object.fromEntries(made.map((id) => [id, below])) });
    const delivery = {
      state: "merging",
      remote: null,
      branch,
      commit: commits.at(-1) as string,
      pullRequest: null,
      advice: null,
    } as const;
    const isAsChecked = members.length === 1 && tree === landing.tree;
    deliveries.push([
      member.runId,
      { ...delivery, baseCommit: history.base, head: history.heads[0], tree, ...(!isAsChecked && { landing }) },
    ]);
  }
  return deliveries;
}
