import { requirePresent } from "../evidence/tree.ts";
import { historyOf } from "../git/history.ts";
import type { FileChange } from "../git/hunks.ts";
import { changesByFile, conflictOf } from "../git/hunks.ts";
import type { Merged } from "../git/merge.ts";
import { applyWork } from "../git/merge.ts";
import { inStore, looking, withSpareStore } from "../git/objects.ts";
import { findCommit } from "../git/repository.ts";
import { readWorktree } from "../git/snapshot.ts";
import { remembered } from "../git/stamp.ts";
import type { Worktree } from "../git/worktree.ts";
import type { Conflict } from "../model/task.ts";
import { foldersAbove } from "../process/paths.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { listTasks } from "../store/tasks.ts";
import { deliveriesOf, redactorOf } from "../tasks/history.ts";
import { unmergedWork } from "./base.ts";

/** A task's unmerged work, as it would be on the tip of its target. */
interface OnTarget {
  tree: string;
  /** With the target. */
  conflicts: string[];
  changes: Record<string, FileChange>;
}

interface Live extends OnTarget {
  task: TaskRecord;
  worktree: Worktree;
  tip: string;
  /** The folders of the files that it changes. */
  folders: Set<string>;
}

const AT_ONCE = 4;

/** Trial merges of every task that has unmerged work, with its target and with each other such task. */
export async function findConflicts(
  store: Store,
  newestFirst = listTasks(store),
  signal?: AbortSignal,
): Promise<Conflict[]> {
  const tips = new Map<string, Promise<string | undefined>>();
  const tipFor = ({ repository, target }: TaskRecord): Promise<string | undefined> | undefined => {
    const key = `${repository.gitDir} ${target}`;
    if (target && !tips.has(key)) tips.set(key, findCommit(repository, `refs/heads/${target}`));
    return tips.get(key);
  };
  const live: Live[] = [];
  const waiting = newestFirst.toReversed();
  while (waiting.length > 0) {
    signal?.throwIfAborted();
    // A task that cannot be read says so itself, in `show` and `list`.
    const tried = waiting
      .splice(0, AT_ONCE)
      .map(async (task) => tryTask(store, task, (await tipFor(task)) ?? task.baseCommit));
    for (const result of await Promise.allSettled(tried))
      if (result.status === "fulfilled" && result.value) live.push(result.value);
  }
  const conflicts: Conflict[] = [];
  for (const [position, one] of live.entries()) {
    signal?.throwIfAborted();
    const found: [string | null, string[]][] = [[null, one.conflicts]];
    // A task that was removed or broken meanwhile conflicts with none.
    for (const other of live.slice(position + 1).filter((each) => meet(one, each)))
      found.push([other.task.id, plainly(one, other) ?? (await askGit(store, one, other).catch(() => []))]);
    const real = found.filter(([, paths]) => paths.length > 0);
    const redactor = real.length > 0 ? redactorOf(store, one.task.id) : undefined;
    const shown = new Map(
      [...new Set(real.flatMap(([, paths]) => paths))].map((path) => [path, redactor?.text(path) ?? path]),
    );
    for (const [other, paths] of real)
      conflicts.push({ taskId: one.task.id, with: other, paths: paths.map((path) => shown.get(path) ?? "") });
  }
  return conflicts;
}

async function tryTask(store: Store, task: TaskRecord, tip: string): Promise<Live | undefined> {
  const { worktree } = task;
  if (!worktree) return undefined;
  requirePresent(worktree, task.id);
  const key = { tip, base: task.baseCommit, delivery: task.evidence.delivery };
  const compute = (): Promise<OnTarget | null> =>
    looking(worktree, async (place): Promise<OnTarget | null> => {
      const merged = await onTip(store, task, place, tip);
      return (
        merged && {
          tree: merged.tree,
          conflicts: merged.conflicts,
          changes: await changesByFile(place, tip, merged.tree),
        }
      );
    });
  const trial = await remembered(worktree, { name: "trial", key, compute });
  return trial
    ? { ...trial, task, worktree, tip, folders: new Set(Object.keys(trial.changes).flatMap(foldersAbove)) }
    : undefined;
}

async function onTip(
  store: Store,
  task: TaskRecord,
  place: Worktree,
  tip: string,
): Promise<Pick<Merged, "tree" | "conflicts"> | null> {
  const { tree, conflicts } = await readWorktree(place);
  const { delivery } = task.evidence;
  // Its pull request was merged, though this machine's branch may not have that yet.
  if (delivery?.remote && delivery.state === "merged" && delivery.tree === tree) return null;
  const { work } = await unmergedWork(
    deliveriesOf(store, task.id),
    { place, tree, history: await historyOf(place) },
    tip,
  );
  const merged = work.baseCommit === tip ? { tree, conflicts: [] } : await applyWork(inStore(place), work, tip);
  return { tree: merged.tree, conflicts: [...new Set([...conflicts, ...merged.conflicts])] };
}

function meet({ task: one, tip }: Live, { task: other, tip: theirs }: Live): boolean {
  // Only one task of a race is meant to be merged.
  const areRivals = one.race !== null && one.race === other.race;
  return (
    one.repository.gitDir === other.repository.gitDir && one.target === other.target && tip === theirs && !areRivals
  );
}

/** Undefined where Git has to be asked. */
function plainly(one: Live, other: Live): string[] | undefined {
  const conflicts: string[] = [];
  for (const [path, change] of Object.entries(one.changes)) {
    const theirs = Object.hasOwn(other.changes, path) ? other.changes[path] : undefined;
    const conflict = theirs ? conflictOf(change, theirs) : false;
    if (conflict === undefined || other.folders.has(path)) return undefined;
    if (conflict) conflicts.push(path);
  }
  return Object.keys(other.changes).some((path) => one.folders.has(path)) ? undefined : conflicts;
}

function askGit(store: Store, one: Live, other: Live): Promise<string[]> {
  return withSpareStore(one.worktree.objects, [one.worktree.objects, other.worktree.objects], async (objects) => {
    const [ours, theirs] = await Promise.all(
      [one, other].map(({ task, worktree, tip }) => onTip(store, task, { ...worktree, objects }, tip)),
    );
    if (!ours || !theirs) return [];
    return (
      await applyWork(inStore({ ...one.worktree, objects }), { baseCommit: one.tip, tree: ours.tree }, theirs.tree)
    ).conflicts;
  });
}
