import { join } from "node:path";
import { fastForward, requireRoom } from "../../git/commit.ts";
import { listCommits } from "../../git/commits.ts";
import type { Delivered } from "../../git/compose.ts";
import { composeMerge } from "../../git/compose.ts";
import { changedPaths } from "../../git/diff.ts";
import { noteLandmarks } from "../../git/landmarks.ts";
import { applyWork } from "../../git/merge.ts";
import { inStore } from "../../git/objects.ts";
import { digest } from "../../model/digest.ts";
import { BelayError } from "../../model/error.ts";
import type { DeliveryJob } from "../../model/job.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { exclusively } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { getTask, listTasks } from "../../store/tasks.ts";
import type { Unmerged } from "../base.ts";
import { tipOf, unmergedWork } from "../base.ts";
import { tryChecks } from "../trial.ts";
import type { Prepared } from "./prepare.ts";
import { handOverDelivery, inTime, prepareCommit } from "./prepare.ts";

/** Lands the task on top of a branch. Merges of one repository take turns, so each checks what it lands. */
export async function merge(store: Store, run: Supervised, job: DeliveryJob): Promise<undefined> {
  const prepared = await prepareCommit(store, run, job);
  const lock = join(store.home, `merge-${digest({ gitDir: run.worktree.repository.gitDir }).slice(-12)}.lock`);
  await exclusively(lock, () => land(store, run, job.into, prepared), run.signal).catch((error: unknown) => {
    run.signal.throwIfAborted();
    throw error;
  });
}

/** What the branch would hold after the merge, the commit that it is at now, and the task's commits that it lacks. */
export async function planMerge(
  store: Store,
  task: TaskRecord,
  { worktree, tree, history }: Pick<Delivered, "worktree" | "tree" | "history">,
  branch: string,
): Promise<Unmerged> {
  const { id, repository } = task;
  const tip = await tipOf(task, branch);
  const owner = listTasks(store).find((other) => other.worktree && other.branch === branch);
  if (owner)
    throw new BelayError("no-target", `${branch} is the branch of task ${owner.id}.`, "name another with --into.");
  const { work, commits } = await unmergedWork(store, task, { place: worktree, tree, history }, tip);
  const merged = await applyWork(inStore(worktree), work, tip);
  if (merged.conflicts.length > 0) {
    const message = `Task ${id} conflicts with ${branch} in ${merged.conflicts.join(", ")}.`;
    throw new BelayError("merge-conflict", message, `\`belay update ${id}\` has the agent resolve that.`);
  }
  const paths = await changedPaths(worktree, tip, merged.tree);
  if (paths.length === 0)
    throw new BelayError(
      "no-changes",
      `${branch} has all of task ${id} already.`,
      `\`belay rm ${id}\` removes the task.`,
    );
  await requireRoom(repository, branch, paths);
  return { work: { baseCommit: tip, tree: merged.tree }, commits };
}

async function land(store: Store, run: Supervised, branch: string, prepared: Prepared): Promise<void> {
  const { journal, settings, taskId, worktree } = run;
  const { tree, history } = prepared;
  const task = getTask(store, taskId);
  const { work, commits } = await planMerge(store, task, prepared, branch);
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
        `\`belay update ${taskId}\` brings that into the task.`,
      );
  }
  const commit = await inTime(run, "Committing", (place) =>
    composeMerge({ ...prepared, worktree: place }, work, commits, branch),
  );
  // The person went on working while the checks ran.
  if ((await planMerge(store, task, prepared, branch)).work.baseCommit !== work.baseCommit)
    return land(store, run, branch, prepared);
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
}
