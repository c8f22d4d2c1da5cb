// What the board gives a worker: a run, and the files that it starts from.

import { join } from "node:path";
import { currentWork } from "../evidence/tree.ts";
import { followRepository } from "../git/directory.ts";
import { readExcludes } from "../git/excludes.ts";
import { filtersOf } from "../git/filters.ts";
import { landmarksOf } from "../git/landmarks.ts";
import { findLargeFile, largeFilesOf, usesLargeFiles } from "../git/lfs.ts";
import type { Part } from "../git/parcel.ts";
import { packParts, partsOf, withoutBlobs } from "../git/parcel.ts";
import { readGitFile } from "../git/refs.ts";
import { findCommit } from "../git/repository.ts";
import { readState } from "../git/state.ts";
import { linkedIn } from "../git/submodules.ts";
import type { Worktree } from "../git/worktree.ts";
import { digest } from "../model/digest.ts";
import { readNote, writeNote } from "../process/note.ts";
import { isUntouched, readConversation } from "../runs/assignment.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import { offerOf, termsNow, workerFor } from "../runs/placement.ts";
import { beginRun, settleRun } from "../runs/queue.ts";
import { provideWorktree } from "../runs/workspace.ts";
import { fenced } from "../runs/writes.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { scratchPath } from "../store/paths.ts";
import { nextRun, type RunRecord, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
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
  const { worktree, repository, branch } = task;
  const terms = termsNow(task, runs);
  if (!worktree || !terms || !run?.remote) throw new Error(`Run ${runId} is not for a worker`);
  const sent = readNote<Sent>(sentFile(store, taskId)) ?? (await noteSent(store, task, worktree));
  store.commit(() => updateRun(store, runId, { sentTree: sent.tree }));
  const parts = await partsFor(worktree, sent);
  const shallow = parts.map(({ place }) => readGitFile(place.gitDir, "shallow") ?? "").join("");
  const trees = [{ submodule: worktree, commit: sent.tree }, ...(await linkedIn(worktree, sent.tree))];
  const usesLfs = (await filtersOf(repository)).some(([key]) => key.startsWith("filter.lfs."));
  const large = usesLfs
    ? (await Promise.all(trees.map(({ submodule, commit }) => largeFilesOf(submodule, commit)))).flat()
    : [];
  const hasLarge = large.length > 0 || (usesLfs && (await usesLargeFiles(worktree, sent.tree)));
  return {
    job: run.job,
    turn: run.remote,
    prompt: run.prompt ?? "",
    branch,
    ...sent,
    landmarks: landmarksOf(worktree),
    objects: [...new Set(parts.flatMap(({ tips }) => tips))],
    held: [...new Set((await Promise.all(parts.map(withoutBlobs))).flat())],
    bases: [sent.baseCommit, ...(await linkedIn(worktree, sent.baseCommit)).map(({ commit }) => commit)],
    largeFiles: hasLarge ? [...new Set(large)].filter((hash) => findLargeFile(worktree.objects, hash)) : null,
    repository: {
      key: digest({ gitDir: repository.gitDir }).slice(-16),
      path: repository.path,
      shallow,
      excludes: await readExcludes(repository),
    },
    terms,
    conversation: readConversation(store, task, runs, run),
    untouched: isUntouched(task, runs),
    isStacked: task.stack !== null,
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

/** What the run starts from. It is noted, because a worker may ask twice, and the result is compared with it. */
export type Sent = Pick<Order, "baseCommit" | "tree" | "state" | "target">;

export function sentFile(store: Store, taskId: string): string {
  return join(scratchPath(store, taskId), "sent.json");
}

async function noteSent(store: Store, { id, repository, target }: TaskRecord, worktree: Worktree): Promise<Sent> {
  await followRepository(worktree);
  const tip = target && (await findCommit(repository, `refs/heads/${target}`));
  const sent = {
    ...(await currentWork(worktree, id)),
    state: await readState(worktree),
    target: tip ? { name: target, tip } : null,
  };
  writeNote(sentFile(store, id), sent, { flush: true });
  return sent;
}

function partsFor(worktree: Worktree, { baseCommit, tree, state, target }: Sent): Promise<Part[]> {
  return partsOf(worktree, [baseCommit, tree, target?.tip ?? []].flat(), state);
}

/** Writes all that the order names to `file`, without what the worker has. */
export async function packFor(store: Store, lease: Lease, have: string[], file: string): Promise<void> {
  const { id, worktree } = getTask(store, requireLease(store, lease).taskId);
  const sent = readNote<Sent>(sentFile(store, id));
  if (!worktree || !sent) throw fenced(lease.runId);
  await packParts(await partsFor(worktree, sent), have, file);
}
