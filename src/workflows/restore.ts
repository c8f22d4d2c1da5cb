import { isDeepStrictEqual } from "node:util";
import { currentTree } from "../evidence/tree.ts";
import { loadState, saveState, takeCheckpoint } from "../git/checkpoint.ts";
import { renamedFrom } from "../git/diff.ts";
import { followRepository } from "../git/directory.ts";
import { asBytes, entriesBetween, lineOf, withEntries } from "../git/entries.ts";
import { historyOf } from "../git/history.ts";
import { holdBase } from "../git/holds.ts";
import { noteLandmarks } from "../git/landmarks.ts";
import { applyWork } from "../git/merge.ts";
import { inStore, keepObjects } from "../git/objects.ts";
import { quitOperation, underWayIn } from "../git/operation.ts";
import { findCommit } from "../git/repository.ts";
import { holdTree, leaveSparse, planAdvance, withObstacles } from "../git/restore.ts";
import { setupEditsOf } from "../git/setup-edits.ts";
import { readWorktree } from "../git/snapshot.ts";
import { movedTo, readState, writeState } from "../git/state.ts";
import { linksIn } from "../git/submodules.ts";
import { stateAfterPull, stateAfterUpdate } from "../git/update.ts";
import type { GitState } from "../git/worktree.ts";
import type { Actor } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";
import type { Checkpoint } from "../model/evidence.ts";
import { step } from "../model/step.ts";
import { runInline } from "../runs/inline.ts";
import { COMPLETED } from "../runs/outcome.ts";
import { settleRun } from "../runs/queue.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { claimJob } from "../tasks/enqueue.ts";
import { deliveriesOf, everyPayload, idleWorktree, runWithFiles, worktreeOf } from "../tasks/history.ts";
import { requireSettled, targetOf, tipOf, unmergedWork } from "./base.ts";

/** What a worktree is to hold. */
interface Goal {
  tree: string;
  baseCommit: string;
  /** The tree with the ignored files that were saved along with it. */
  files?: string | undefined;
  state: GitState;
  conflicts: string[];
  note: string;
  reverted?: string;
  needsSetup?: boolean;
}

const LOOK_AGAIN = "Files may differ from what you remember, so read them again before you edit.";

/** Restores the files and commits that a run left. `undo` restores those from before the last rewind or update. */
export async function rewindTask(store: Store, task: TaskRecord, run: string, actor: Actor): Promise<void> {
  const worktree = idleWorktree(store, task);
  const checkpoint =
    run === "undo" ? lastSaved(store, task.id) : runWithFiles(runsOf(store, task.id), task.id, run).checkpoint;
  const now = await takeCheckpoint(worktree, await currentTree(worktree, task.id));
  const current = await readState(worktree);
  // The first release kept the files alone.
  const then = loadState(worktree, checkpoint) ?? movedTo({ ...current, submodules: {} }, checkpoint.baseCommit);
  const note = `The user rewound the worktree to another point of this task, which undid the edits since. ${LOOK_AGAIN}`;
  await replaceFiles(store, task, { purpose: "rewind", actor }, now, {
    ...checkpoint,
    state: withStashOf(current, then),
    conflicts: [],
    note,
  });
}

/** Makes one changed file as it is on the base. Like a rewind, it can be undone. */
export async function revertFile(store: Store, task: TaskRecord, path: string, actor: Actor): Promise<void> {
  const worktree = idleWorktree(store, task);
  const { tree, conflicts } = await readWorktree(worktree);
  requireSettled(task.id, worktree, conflicts);
  const now = await takeCheckpoint(worktree, tree);
  const paths = [path, ...(await renamedFrom(worktree, now.baseCommit, tree, path))].map(asBytes);
  const entries = (await entriesBetween(worktree, tree, now.baseCommit)).filter((entry) => paths.includes(entry.path));
  if (entries.length === 0)
    throw new BelayError("no-changes", `Task ${task.id} has not changed ${path}.`, "name a path as its diff does.", {
      next: step("diff", task.id),
    });
  const state = await readState(worktree);
  const submodules = { ...state.submodules };
  const link = submodules[path] && (await linksIn(worktree, now.baseCommit)).find(({ name }) => name === path);
  // Detached, so that its branch keeps the task's commits.
  if (link) submodules[path] = movedTo({ ...(submodules[path] as GitState), branch: null }, link.commit);
  const others = state.staged.filter((line) => !paths.includes(line.slice(line.indexOf("\t") + 1)));
  await replaceFiles(store, task, { purpose: "rewind", actor }, now, {
    tree: await withEntries(worktree, tree, entries),
    baseCommit: now.baseCommit,
    state: { ...state, submodules, staged: [...others, ...entries.map(lineOf)] },
    conflicts: [],
    reverted: path,
    note: `The user took back your change to ${path}, which is as on the base again. Leave it so unless they ask.`,
  });
}

/** The stash is no part of a worktree's state, so a rewind leaves it alone. */
function withStashOf(current: GitState, state: GitState): GitState {
  const inner = Object.entries(state.submodules).map(([name, own]) => [
    name,
    withStashOf(current.submodules[name] ?? own, own),
  ]);
  return { ...state, stash: current.stash, submodules: Object.fromEntries(inner) };
}

/** Moves the task's work onto its target as that is now. A rule says what follows. */
export async function updateFromBase(
  store: Store,
  task: TaskRecord,
  wanted: string | undefined,
  actor: Actor,
): Promise<void> {
  const worktree = idleWorktree(store, task);
  const onto = wanted
    ? await findCommit(task.repository, wanted)
    : await tipOf(task.repository, targetOf(task, wanted, "onto"));
  if (!onto)
    throw new BelayError("unknown-base", `"${wanted}" names no commit.`, "name a branch or commit.", {
      option: "onto",
    });
  await followRepository(worktree);
  const history = await historyOf(worktree);
  if (onto === history.base) return;
  const { tree, conflicts } = await readWorktree(worktree);
  requireSettled(task.id, worktree, conflicts);
  const now = await takeCheckpoint(worktree, tree);
  const { work, commits } = await unmergedWork(deliveriesOf(store, task.id), { place: worktree, tree, history }, onto);
  const merged = await applyWork(inStore(worktree), work, onto);
  const state = await stateAfterUpdate(worktree, { state: await readState(worktree), history, commits, merged, onto });
  const note = `Belay moved your work onto a newer commit of its base, ${onto.slice(0, 12)}. ${LOOK_AGAIN}`;
  await replaceFiles(store, task, { purpose: "update", actor }, now, { ...merged, baseCommit: onto, state, note });
}

/** Takes in `onto`, where others have left the task's branch on the remote. The same rule says what follows. */
export async function takeInPushed(
  store: Store,
  task: TaskRecord,
  { onto, pushed }: { onto: string; pushed: string },
  actor: Actor,
): Promise<void> {
  const worktree = idleWorktree(store, task);
  const { tree, conflicts } = await readWorktree(worktree);
  requireSettled(task.id, worktree, conflicts);
  const now = await takeCheckpoint(worktree, tree);
  const merged = await applyWork(inStore(worktree), { baseCommit: pushed, tree }, onto);
  const state = await stateAfterPull(worktree, { state: await readState(worktree), merged, onto, pushed });
  const note = `Belay took in what others have pushed to the task's branch, up to ${onto.slice(0, 12)}. ${LOOK_AGAIN}`;
  // If they merged the target into it, the run's checkpoint finds the newer base.
  const goal = { ...merged, baseCommit: now.baseCommit, state, note, needsSetup: true };
  await replaceFiles(store, task, { purpose: "update", actor }, now, goal);
}

/** What is there is saved before the first file is touched, so that even a step that is cut off can be undone. */
async function replaceFiles(
  store: Store,
  task: TaskRecord,
  { purpose, actor }: { purpose: "rewind" | "update"; actor: Actor },
  now: Checkpoint,
  goal: Goal,
): Promise<void> {
  const { id, branch } = task;
  const worktree = worktreeOf(store, task);
  const { tree, baseCommit, files = tree, state, conflicts, note, reverted } = goal;
  const from = await withObstacles(worktree, now.tree, files);
  const advance = await planAdvance(worktree, from, files);
  const saved = { ...now, ...(from !== now.tree && { files: from }) };
  await keepObjects(worktree, [from], [now.baseCommit]);
  await listAsRun(store, id, saved, actor);
  await runInline(store, claimJob(store, id, { purpose }, actor), async (journal) => {
    if (saveState(worktree, await readState(worktree)) !== now.state)
      throw new BelayError("tree-changed", "Someone has just used Git in the worktree.", "run this again.");
    journal({ kind: "tree.saved", payload: saved });
    noteLandmarks(worktree, { bases: [baseCommit] }, { afresh: purpose === "update" });
    const underWay = underWayIn(worktree);
    await advance();
    await writeState(worktree, state);
    await quitOperation(worktree, underWay);
    if (purpose === "update") await holdTree(worktree, tree);
    await leaveSparse(worktree);
    if (branch) await holdBase(worktree, task, baseCommit, { exactly: purpose === "update" });
    const needsSetup = goal.needsSetup || baseCommit !== now.baseCommit || setupEditsOf(worktree).length > 0;
    journal({ kind: "tree.restored", payload: { tree, baseCommit, conflicts, note, needsSetup, reverted } });
  });
}

/** A state that no run left gets one of its own, so that it is listed with the others and can be restored like them. */
async function listAsRun(store: Store, id: string, saved: Checkpoint, actor: Actor): Promise<void> {
  const isListed = runsOf(store, id).some(({ checkpoint }) => isDeepStrictEqual(checkpoint, saved));
  if (isListed) return;
  const claim = claimJob(store, id, { purpose: "save" }, actor);
  store.commit(() => settleRun(store, claim, COMPLETED, saved));
}

function lastSaved(store: Store, id: string): Checkpoint {
  const saved = everyPayload(store, id, "tree.saved").at(-1);
  if (saved) return saved;
  throw new BelayError("nothing-to-undo", `Task ${id} has not been rewound or updated.`, "name one of its runs.");
}
