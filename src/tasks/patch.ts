import { patches } from "../git/diff.ts";
import type { GitPlace } from "../git/git.ts";
import type { Work } from "../git/merge.ts";
import { applyWork } from "../git/merge.ts";
import { inStore } from "../git/objects.ts";
import type { Worktree } from "../git/worktree.ts";
import type { DiffChoice } from "../model/diff.ts";
import { BelayError } from "../model/error.ts";
import { lastEntry } from "../store/events.ts";
import type { RunRecord } from "../store/runs.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { redactorOfWork, requireOpen, runWithFiles } from "./history.ts";
import { withWork } from "./observe.ts";

const ALL_LINES = 1_000_000;

export interface Patch {
  patch: Uint8Array;
  /** A secret in it was masked. */
  redacted: boolean;
}

/** The task's changes as a unified diff. `whole` are paths to give alone, with all their lines as context. */
export async function viewPatch(
  store: Store,
  task: TaskRecord,
  choice: DiffChoice = {},
  whole: string[] = [],
): Promise<Patch> {
  const redactor = await redactorOfWork(store, task);
  const options = {
    flags: choice.ignoreWhitespace ? ["--ignore-all-space"] : [],
    ...(whole.length > 0 && { context: ALL_LINES, paths: whole }),
  };
  const parts: Buffer[] = [];
  let redacted = false;
  await withWork(task, async (place, work) => {
    const [from, to] = await sidesOf(store, task, place, work, choice);
    for await (const exact of patches(place, from, to, options)) {
      const text = exact.toString();
      const masked = redactor.patch(text);
      // Only a file that holds a secret is decoded, so that any other keeps its bytes and still applies.
      parts.push(masked === text ? exact : Buffer.from(masked));
      redacted ||= masked !== text;
    }
  });
  return { patch: Buffer.concat(parts), redacted };
}

async function sidesOf(
  store: Store,
  task: TaskRecord,
  place: GitPlace,
  work: Work,
  { run, since }: DiffChoice,
): Promise<[from: string, to: string]> {
  const reference = run ?? since;
  if (reference === undefined) return [work.baseCommit, work.tree];
  if (run !== undefined && since !== undefined)
    throw new BelayError("usage", "A diff is of one run, or since one.", "choose one of the two.", { option: "since" });
  requireOpen(store, task.id);
  const runs = runsOf(store, task.id);
  const found = runWithFiles(runs, task.id, reference);
  const { checkpoint } = found;
  if (run !== undefined) return [treeBefore(store, task, runs, found), checkpoint.tree];
  if (checkpoint.baseCommit === work.baseCommit) return [checkpoint.tree, work.tree];
  // What an update has brought in since is not the task's change.
  return [(await applyWork(inStore(place as Worktree), checkpoint, work.baseCommit)).tree, work.tree];
}

function treeBefore(store: Store, task: TaskRecord, runs: RunRecord[], run: RunRecord): string {
  const began = lastEntry(store, run.id, ["prompt.sent", "tree.saved"])?.payload.tree;
  const earlier = runs.slice(0, runs.indexOf(run)).findLast(({ checkpoint }) => checkpoint);
  return run.sentTree ?? began ?? earlier?.checkpoint?.tree ?? task.startTree;
}
