// What the board gives a worker: a run, and the files that it starts from.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { witnessTree } from "../evidence/tree.ts";
import { createBundle, presentObjects } from "../git/bundle.ts";
import { readExcludes } from "../git/excludes.ts";
import { commitTree } from "../git/git.ts";
import { digest } from "../model/digest.ts";
import { isUntouched, readConversation } from "../runs/assignment.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import { offerOf, termsNow, workerFor } from "../runs/placement.ts";
import { beginRun, settleRun } from "../runs/queue.ts";
import { provideWorktree } from "../runs/workspace.ts";
import { fenced } from "../runs/writes.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { findRun, nextRun, type RunRecord, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, isSetUp } from "../store/tasks.ts";
import { getWorker } from "../store/workers.ts";
import { type Lease, requireLease, withFiles } from "./lease.ts";
import type { Order } from "./protocol.ts";

/** Of all who are offered a run, at most one ever gets it. That one may ask again, if the answer was lost. */
export async function takeRun(store: Store, lease: Lease): Promise<Order> {
  store.commit(() => {
    const run = nextRun(runsOf(store, lease.taskId));
    if (run?.id === lease.runId && run.generation === lease.generation && mayTake(store, lease, run)) {
      beginRun(store, run);
      updateRun(store, run.id, { worker: lease.worker });
    }
    requireLease(store, lease);
  });
  return withFiles(store, lease, async () => {
    const live = requireLease(store, lease);
    try {
      return await writeOrder(store, lease);
    } catch (error) {
      store.commit(() => settleRun(store, live, redactorFor().data(outcomeOfError(error, false)), null));
      throw fenced(lease.runId);
    }
  });
}

function mayTake(store: Store, { worker }: Lease, run: RunRecord): boolean {
  const task = getTask(store, run.taskId);
  if (run.startedAt || !run.remote || task.after.length > 0) return false;
  const holder = run.remote.session === "create" ? undefined : workerFor(store, task, runsOf(store, task.id), run);
  return holder ? holder.id === worker : offerOf(getWorker(store, worker), run.remote.runtime) !== undefined;
}

async function writeOrder(store: Store, { taskId, runId, worker }: Lease): Promise<Order> {
  await provideWorktree(store, getTask(store, taskId));
  const task = getTask(store, taskId);
  const runs = runsOf(store, taskId);
  const run = runs.find(({ id }) => id === runId);
  const { worktree, repository, branch, baseCommit } = task;
  const terms = termsNow(task, runs);
  if (!worktree || !terms || !run?.remote) throw new Error(`Run ${runId} is not for a worker`);
  const tree = run.sentTree ?? (await witnessTree(worktree, taskId));
  store.commit(() => updateRun(store, runId, { sentTree: tree }));
  const shallow = await readFile(join(repository.gitDir, "shallow"), "utf8").catch(() => "");
  return {
    ...{ job: run.job, turn: run.remote, prompt: run.prompt ?? "", branch, baseCommit, tree },
    repository: {
      key: digest({ gitDir: repository.gitDir }).slice(-16),
      path: repository.path,
      shallow,
      excludes: await readExcludes(repository),
    },
    terms,
    conversation: readConversation(store, task, runs, run),
    untouched: isUntouched(task, runs),
    unmerged: task.unmerged === 1,
    prepared: isSetUp(task, worker),
    unreturned: run.job.purpose === "edit" ? unreturnedRun(runs) : null,
  };
}

/** The last turn, if its files never came back and the person has not gone back to others since. */
function unreturnedRun(runs: RunRecord[]): string | null {
  const last = runs.findLast(
    ({ job, promptSent, checkpoint }) =>
      job.purpose === "rewind" || (job.purpose === "edit" && (promptSent || checkpoint)),
  );
  return last?.worker && !last.checkpoint ? last.id : null;
}

/** Writes the base and the run's first tree to `file`, without what the worker has. */
export async function bundleFor(store: Store, lease: Lease, have: string[], file: string): Promise<void> {
  const { repository, baseCommit } = getTask(store, requireLease(store, lease).taskId);
  const known = await presentObjects(repository, have);
  // Git leaves out the files of a known commit only if that is a parent.
  const parents = [...new Set([baseCommit, ...known])];
  const commit = await commitTree(repository, findRun(store, lease.runId)?.sentTree ?? "", parents, lease.runId);
  await createBundle(repository, lease.taskId, file, commit, known);
}
