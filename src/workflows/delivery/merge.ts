import { join } from "node:path";
import { commitAsUser, fastForward, requireRoom } from "../../git/commit.ts";
import { changedPaths } from "../../git/diff.ts";
import { applyWork, type Work } from "../../git/merge.ts";
import { digest } from "../../model/digest.ts";
import { BelayError } from "../../model/error.ts";
import type { DeliveryJob } from "../../model/job.ts";
import type { Supervised } from "../../runs/supervise.ts";
import { exclusively } from "../../store/lock.ts";
import type { Store } from "../../store/store.ts";
import { getTask, listTasks, type TaskRecord } from "../../store/tasks.ts";
import { tipOf, unmergedWork } from "../base.ts";
import { tryChecks } from "../trial.ts";
import { inTime, type Prepared, prepareCommit } from "./prepare.ts";

/** Lands the task as one commit on top of a branch. Merges of one repository take turns, so each checks what it lands. */
export async function merge(store: Store, run: Supervised, job: DeliveryJob): Promise<undefined> {
  const prepared = await prepareCommit(store, run, job);
  const lock = join(store.home, `merge-${digest({ gitDir: run.worktree.repository.gitDir }).slice(-12)}.lock`);
  await exclusively(lock, () => land(store, run, job.into, prepared), run.signal).catch((error: unknown) => {
    run.signal.throwIfAborted();
    throw error;
  });
}

/** What the branch would hold after the merge, and the commit that it is at now. */
export async function planMerge(store: Store, task: TaskRecord, tree: string, branch: string): Promise<Work> {
  const { id, repository } = task;
  const tip = await tipOf(task, branch);
  // Git would run with the user's rights among that agent's files.
  const owner = listTasks(store).find((other) => other.worktree && other.branch === branch);
  if (owner)
    throw new BelayError("no-target", `${branch} is the branch of task ${owner.id}.`, "name another with --into.");
  const merged = await applyWork(repository, await unmergedWork(store, task, tree, tip), tip);
  if (merged.conflicts.length > 0) {
    const message = `Task ${id} conflicts with ${branch} in ${merged.conflicts.join(", ")}.`;
    throw new BelayError("merge-conflict", message, `\`belay update ${id}\` has the agent resolve that.`);
  }
  const paths = await changedPaths(repository, tip, merged.tree);
  if (paths.length === 0)
    throw new BelayError(
      "no-changes",
      `${branch} has all of task ${id} already.`,
      `\`belay rm ${id}\` removes the task.`,
    );
  await requireRoom(repository, branch, paths);
  return { baseCommit: tip, tree: merged.tree };
}

async function land(store: Store, run: Supervised, branch: string, prepared: Prepared): Promise<void> {
  const { journal, settings, taskId } = run;
  const { tree, message } = prepared;
  const task = getTask(store, taskId);
  const work = await planMerge(store, task, tree, branch);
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
  const commit = await inTime(run, "Committing", (place) => commitAsUser(place, work.tree, [work.baseCommit], message));
  // The person went on working while the checks ran.
  if ((await planMerge(store, task, tree, branch)).baseCommit !== work.baseCommit)
    return land(store, run, branch, prepared);
  run.signal.throwIfAborted();

  const delivery = { remote: null, branch, commit, pullRequest: null, advice: null, baseCommit: task.baseCommit, tree };
  journal.add({ kind: "delivery.updated", payload: { ...delivery, state: "merging" } });
  await journal.flush();
  await fastForward(task.repository, branch, commit);
  journal.add({ kind: "delivery.updated", payload: { ...delivery, state: "merged" } });
}
