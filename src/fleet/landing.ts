// How a remote run ends: with its files in the task's worktree, or lost.
import { witnessTree } from "../evidence/tree.ts";
import { presentObjects, sentCommit, unbundle, withRef } from "../git/bundle.ts";
import { compareTrees } from "../git/diff.ts";
import type { GitPlace } from "../git/git.ts";
import { applyWork } from "../git/merge.ts";
import { pinTree } from "../git/pins.ts";
import { treeOf } from "../git/repository.ts";
import { advanceTree, withObstacles } from "../git/restore.ts";
import type { Worktree } from "../git/worktree.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError, toProblem } from "../model/error.ts";
import { record, recordSetup } from "../runs/apply-entry.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import { holdBack, settleRun } from "../runs/queue.ts";
import { outcomeAfterLoss } from "../runs/recovery.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { lastEntry } from "../store/events.ts";
import { findRun, type RunRecord } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, updateTask } from "../store/tasks.ts";
import { getWorker, markOffline } from "../store/workers.ts";
import { returnFailedChecks } from "../workflows/fix.ts";
import { type Lease, leasedRun, requireLease, withFiles } from "./lease.ts";
import type { Settlement, Ticket } from "./protocol.ts";

const NAMED_PATHS = 5;
const NOT_APPLIED =
  "The edits of your last turn clashed with the user's, and may be gone. Read files again before you edit.";

export async function receiveBundle(store: Store, lease: Lease, file: string): Promise<void> {
  const { repository, baseCommit } = getTask(store, requireLease(store, lease).taskId);
  const sent = await sentCommit(repository, findRun(store, lease.runId)?.sentTree ?? "", baseCommit);
  await withRef(repository, lease.taskId, sent, () => unbundle(repository, file));
}

/** Returns whether the board has the run's files. For a run that has ended it changes nothing. */
export async function settleRemote(store: Store, lease: Lease, settlement: Settlement): Promise<boolean> {
  if (leasedRun(store, lease)) await withFiles(store, lease, () => land(store, lease, settlement));
  const run = findRun(store, lease.runId);
  return run?.worker === lease.worker && run.checkpoint !== null;
}

async function land(store: Store, lease: Lease, { outcome: reported, commit, orphaned }: Settlement): Promise<void> {
  if (!leasedRun(store, lease)) return;
  const run = findRun(store, lease.runId) as RunRecord;
  const { repository, worktree } = getTask(store, run.taskId);
  let outcome = reported ?? outcomeAfterLoss(run);
  let tree = run.job.purpose === "review" ? run.sentTree : null;
  let setupTree: string | undefined;
  try {
    if (commit && worktree && !tree) {
      const made = await treeOf(repository, commit);
      await pinTree(repository, run.taskId, made);
      tree = made;
      setupTree = await pinSetup(store, run, repository);
      tree = await bringIn(worktree, run, { baseCommit: `${commit}^`, tree });
    }
  } catch (cause) {
    const error = redactorFor().data(toProblem(tree ? notApplied(run, cause) : cause));
    outcome = { ...outcome, error };
    store.commit(() => {
      record(store, run, [{ kind: "evidence.failed", payload: { message: error.message } }]);
      if (tree) updateTask(store, run.taskId, { notes: [...getTask(store, run.taskId).notes, NOT_APPLIED] });
    });
  }
  const whole = reported !== null && !orphaned;
  if (whole && !run.stopRequested) await returnFailedChecks(store, run.taskId, run.job, { outcome, tree });
  store.commit(() => {
    if (setupTree) recordSetup(store, run.taskId, setupTree, lease.worker);
    settleRun(store, run, outcome, tree);
    if (!whole) holdBack(store, run.taskId);
    if (orphaned) markOffline(store, lease.worker);
  });
}

async function pinSetup(store: Store, run: RunRecord, repository: GitPlace): Promise<string | undefined> {
  const named = lastEntry(store, run.id, ["setup.applied"])?.payload.tree;
  const [tree] = named ? await presentObjects(repository, [named]) : [];
  if (tree) await pinTree(repository, run.taskId, tree);
  return tree;
}

/** Adds the run's changes to whatever the worktree holds now, wholly or not at all. Returns the tree that it then holds. */
async function bringIn(
  worktree: Worktree,
  run: RunRecord,
  work: { baseCommit: string; tree: string },
): Promise<string> {
  const { repository } = worktree;
  const now = await witnessTree(worktree, run.taskId);
  const untouched = now === (await treeOf(repository, work.baseCommit));
  const { tree, conflicts } = untouched ? { ...work, conflicts: [] } : await applyWork(repository, work, now);
  if (tree === now && conflicts.length === 0) return now;
  const ignored = await compareTrees(repository, now, await withObstacles(worktree, now, tree));
  const clashes = [...conflicts, ...ignored.changes.map(({ path }) => path)];
  if (clashes.length > 0) throw new Error(`it would overwrite your own edits to ${nameSome(clashes, NAMED_PATHS)}.`);
  await pinTree(repository, run.taskId, tree);
  await advanceTree(worktree, now, tree);
  return tree;
}

function notApplied({ id, taskId }: RunRecord, cause: unknown): BelayError {
  const hint = `\`belay rewind ${taskId} ${id}\` takes the worker's files, and \`belay rewind ${taskId} undo\` brings back yours.`;
  return new BelayError(
    "not-applied",
    `The worker's result is kept, but is not in the worktree: ${toProblem(cause).message}`,
    hint,
  );
}

/** Ends a run whose worker can no longer be relied on. From then on, whatever that worker sends is refused. */
export async function loseRun(store: Store, ticket: Ticket, why: string): Promise<void> {
  const worker = findRun(store, ticket.runId)?.worker;
  if (!worker || !leasedRun(store, { ...ticket, worker })) return;
  await withFiles(store, ticket, async () => {
    if (!leasedRun(store, { ...ticket, worker })) return;
    const run = findRun(store, ticket.runId) as RunRecord;
    const edits = `${run.outcome ? "The agent's turn was over, but its" : "Its"} edits are still on that machine.`;
    const when = run.promptSent ? edits : "No prompt was sent.";
    const error = new BelayError("worker-lost", `Worker ${getWorker(store, worker).name} ${why}. ${when}`, "");
    const hint = "nothing is sent again unless you ask. The task's next turn on that worker takes up those edits.";
    const outcome = outcomeOfError(error, run.promptSent === 1);
    if (run.promptSent) outcome.error = { ...toProblem(error), hint };
    store.commit(() => {
      settleRun(store, run, outcome, null);
      markOffline(store, worker);
    });
  });
}
