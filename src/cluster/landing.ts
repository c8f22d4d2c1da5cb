// How a remote run ends: with its files in the task's worktree, or lost.

import { currentTree } from "../evidence/tree.ts";
import { saveState } from "../git/checkpoint.ts";
import { compareTrees } from "../git/diff.ts";
import { requireWellFormed } from "../git/intake.ts";
import { applyWork } from "../git/merge.ts";
import { inStore, readPack } from "../git/objects.ts";
import { treeOf } from "../git/repository.ts";
import { advanceTree, leaveSparse, withObstacles } from "../git/restore.ts";
import { takeState } from "../git/state.ts";
import type { Worktree } from "../git/worktree.ts";
import { nameSome } from "../model/abridge.ts";
import { BelayError, toProblem } from "../model/error.ts";
import type { Checkpoint } from "../model/evidence.ts";
import { step } from "../model/step.ts";
import { readNote } from "../process/note.ts";
import { record } from "../runs/apply-entry.ts";
import { outcomeOfError } from "../runs/outcome.ts";
import { holdBack, settleRun } from "../runs/queue.ts";
import { outcomeAfterLoss } from "../runs/recovery.ts";
import { checkpointOf } from "../runs/workspace.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { packJournal } from "../store/packing.ts";
import { findRun, type RunRecord, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, updateTask } from "../store/tasks.ts";
import { getWorker, markOffline } from "../store/workers.ts";
import { type Lease, leasedRun, requireLease, withFiles } from "./lease.ts";
import type { Sent } from "./orders.ts";
import { sentFile } from "./orders.ts";
import type { Settlement, Ticket } from "./protocol.ts";

const NAMED_PATHS = 5;
const NOT_APPLIED =
  "The edits of your last turn clashed with the user's, and may be gone. Read files again before you edit.";

export async function receivePack(store: Store, lease: Lease, file: string): Promise<void> {
  const { worktree } = getTask(store, requireLease(store, lease).taskId);
  if (worktree) await readPack(worktree, file, { checked: true });
}

/** Returns whether the board has the run's files. For a run that has ended it changes nothing. */
export async function settleRemote(store: Store, lease: Lease, settlement: Settlement): Promise<boolean> {
  if (leasedRun(store, lease)) await withFiles(store, lease, () => land(store, lease, settlement));
  await schedule(store, [lease.runId]);
  const run = findRun(store, lease.runId);
  // The worker need not wait for it.
  if (run) void packJournal(store, run.taskId);
  return run?.worker === lease.worker && run.checkpoint !== null;
}

async function land(
  store: Store,
  lease: Lease,
  { outcome: reported, commit, state, orphaned }: Settlement,
): Promise<void> {
  if (!leasedRun(store, lease)) return;
  const run = findRun(store, lease.runId) as RunRecord;
  const { worktree } = getTask(store, run.taskId);
  const sent = readNote<Sent>(sentFile(store, run.taskId));
  let outcome = reported ?? outcomeAfterLoss(run);
  let tree = run.job.purpose === "review" ? run.sentTree : null;
  let unapplied: Checkpoint | undefined;
  try {
    if (commit && state && sent && worktree && !tree) {
      await requireWellFormed(worktree, state, sent.state);
      tree = await treeOf(worktree, commit);
      unapplied = { tree, baseCommit: sent.baseCommit, state: saveState(worktree, state) };
      tree = await bringIn(worktree, run, { baseCommit: `${commit}^`, tree });
      const parted = await takeState(worktree, sent.state, state);
      store.commit(() =>
        record(
          store,
          run,
          parted.map((text) => ({ kind: "agent.notice", payload: { text } })),
        ),
      );
      await leaveSparse(worktree);
      unapplied = undefined;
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
  const checkpoint = unapplied ?? (await checkpointOf(store, run.taskId, tree));
  store.commit(() => {
    // Its checks may have been cut short, so no rule may go on from them.
    if (orphaned) updateRun(store, run.id, { stopRequested: 1 });
    settleRun(store, run, outcome, checkpoint);
    if (!whole) holdBack(store, run.taskId);
    if (orphaned) markOffline(store, lease.worker);
  });
}

/** Adds the run's changes to whatever the worktree holds now, wholly or not at all. Returns the tree that it then holds. */
async function bringIn(
  worktree: Worktree,
  run: RunRecord,
  work: { baseCommit: string; tree: string },
): Promise<string> {
  const now = await currentTree(worktree, run.taskId);
  const untouched = now === (await treeOf(worktree, work.baseCommit));
  const { tree, conflicts } = untouched ? { ...work, conflicts: [] } : await applyWork(inStore(worktree), work, now);
  if (tree === now && conflicts.length === 0) return now;
  const ignored = await compareTrees(worktree, now, await withObstacles(worktree, now, tree));
  const clashes = [...conflicts, ...ignored.changes.map(({ path }) => path)];
  if (clashes.length > 0) throw new Error(`it would overwrite your own edits to ${nameSome(clashes, NAMED_PATHS)}.`);
  await advanceTree(worktree, now, tree);
  return tree;
}

function notApplied({ id, taskId }: RunRecord, cause: unknown): BelayError {
  const hint = "a rewind to this run takes the worker's files, and can be undone.";
  return new BelayError(
    "not-applied",
    `The worker's result is kept, but is not in the worktree: ${toProblem(cause).message}`,
    hint,
    { next: step("rewind", taskId, { run: id }) },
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
