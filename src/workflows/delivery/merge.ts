import { fastForward, requireRoom } from "../../git/commit.ts";
import { listCommits } from "../../git/commits.ts";
import type { Delivered } from "../../git/compose.ts";
import { composeMerge } from "../../git/compose.ts";
import { changedPaths } from "../../git/diff.ts";
import { noteLandmarks } from "../../git/landmarks.ts";
import { applyWork } from "../../git/merge.ts";
import { inStore } from "../../git/objects.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import { step } from "../../model/step.ts";
import { homeOf } from "../../runs/port.ts";
import type { Supervised } from "../../runs/supervise.ts";
import type { Unmerged } from "../base.ts";
import { tipOf, unmergedWork } from "../base.ts";
import { tryChecks } from "../trial.ts";
import type { Prepared } from "./prepare.ts";
import { handOverDelivery, inTime, prepareCommit } from "./prepare.ts";

/** Lands the task on top of a branch. */
export async function merge(run: Supervised, job: DeliveryJob): Promise<undefined> {
  const prepared = await prepareCommit(run, job);
  try {
    await homeOf(run).awaitMergeTurn(run.signal);
    await land(run, job.into, prepared);
  } catch (error) {
    run.signal.throwIfAborted();
    throw error;
  }
}

/** What the branch would hold after the merge, the commit that it is at now, and the task's commits that it lacks. */
export async function planMerge(
  { id, deliveries }: { id: string; deliveries: Delivery[] },
  { worktree, tree, history }: Pick<Delivered, "worktree" | "tree" | "history">,
  branch: string,
): Promise<Unmerged> {
  const { repository } = worktree;
  const tip = await tipOf(repository, branch);
  const { work, commits } = await unmergedWork(deliveries, { place: worktree, tree, history }, tip);
  const merged = await applyWork(inStore(worktree), work, tip);
  if (merged.conflicts.length > 0) {
    const message = `Task ${id} conflicts with ${branch} in ${merged.conflicts.join(", ")}.`;
    throw new BelayError("merge-conflict", message, "an update has the agent resolve that.", {
      next: step("update", id),
    });
  }
  const paths = await changedPaths(worktree, tip, merged.tree);
  if (paths.length === 0)
    throw new BelayError("no-changes", `${branch} has all of task ${id} already.`, "remove the task.", {
      next: step("rm", id),
    });
  await requireRoom(repository, branch, paths);
  return { work: { baseCommit: tip, tree: merged.tree }, commits };
}

async function land(run: Supervised, branch: string, prepared: Prepared): Promise<void> {
  const { journal, settings, taskId, worktree } = run;
  const { tree, history } = prepared;
  const task = { id: taskId, deliveries: homeOf(run).deliveries() };
  const { work, commits } = await planMerge(task, prepared, branch);
  if (work.tree !== tree && settings.checks.length > 0) {
    const failed = await tryChecks(run, {
      subject: `the merge with ${branch}`,
      work,
      checks: settings.checks,
      exact: true,
    });
    for (const name of failed?.map((check) => `check ${check}`) ?? ["setup"])
      prepared.object(
        `${name} fails or changes files on the merge with ${branch}`,
        "an update brings that into the task.",
        { next: step("update", taskId) },
      );
  }
  const commit = await inTime(run, "Committing", (place) =>
    composeMerge({ ...prepared, worktree: place }, work, commits, branch),
  );
  // The person went on working while the checks ran.
  if ((await planMerge(task, prepared, branch)).work.baseCommit !== work.baseCommit) return land(run, branch, prepared);
  run.signal.throwIfAborted();
  await handOverDelivery(run, prepared, commit);
  const landing = await listCommits(worktree, [commit], [work.baseCommit]);
  noteLandmarks(worktree, { made: Object.fromEntries(landing.map((id) => [id, work.baseCommit])) });
  const delivery = {
    remote: null,
    branch,
    commit,
    pullRequest: null,
    advice: null,
    baseCommit: history.base,
    head: history.heads[0],
    tree,
  };
  journal.add({ kind: "delivery.updated", payload: { ...delivery, state: "merging" } });
  await journal.flush();
  await fastForward(worktree.repository, branch, commit);
  journal.add({ kind: "delivery.updated", payload: { ...delivery, state: "merged" } });
  await journal.flush();
}
