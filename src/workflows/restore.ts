import { withoutSetup, witnessTree } from "../evidence/tree.ts";
import { applyWork } from "../git/merge.ts";
import { pinTree } from "../git/pins.ts";
import { findCommit } from "../git/repository.ts";
import { restoreTree, withObstacles } from "../git/restore.ts";
import type { Worktree } from "../git/worktree.ts";
import { BelayError, Failure, toProblem } from "../model/error.ts";
import type { Checkpoint, WorkflowPayloads } from "../model/evidence.ts";
import { runInline } from "../runs/inline.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { sendFollowUp } from "../tasks/follow-up.ts";
import { everyPayload, idleWorktree } from "../tasks/history.ts";
import { claimJob } from "../tasks/jobs.ts";
import { projectSettings } from "../tasks/project-settings.ts";
import { recheckTask } from "../tasks/recheck.ts";
import { moveTaskBranch, targetOf, tipOf, unmergedWork } from "./base.ts";

type Restored = WorkflowPayloads["tree.restored"];

const LOOK_AGAIN = "Files may differ from what you remember, so read them again before you edit.";

/** Restores the files that a run left. `undo` restores those from before the last rewind or update. */
export async function rewindTask(store: Store, task: TaskRecord, run: string): Promise<void> {
  idleWorktree(store, task);
  const checkpoint = run === "undo" ? lastSaved(store, task.id) : checkpointOf(store, task.id, run);
  const note = `The user rewound the worktree to another point of this task, which undid the edits since. ${LOOK_AGAIN}`;
  await replaceFiles(store, task, "rewind", async () => ({ ...checkpoint, conflicts: [], note }));
}

/** Moves the task's work onto its target as that is now. Conflicts go to the agent, and otherwise the checks run. */
export async function updateFromBase(store: Store, task: TaskRecord, onto: string | undefined): Promise<void> {
  idleWorktree(store, task);
  const baseCommit = onto ? await findCommit(task.repository, onto) : await tipOf(task, targetOf(task, onto, "--onto"));
  if (!baseCommit)
    throw new BelayError("unknown-base", `"${onto}" names no commit.`, "give --onto a branch or commit.");
  if (baseCommit === task.baseCommit) return;
  const { conflicts } = await replaceFiles(store, task, "update", async (worktree, now) => {
    const work = await unmergedWork(store, task, now.tree, baseCommit);
    // Setup runs again on the new base. What it changed before a merge is part of that merge by now.
    if (work.baseCommit === now.baseCommit) work.tree = await withoutSetup(worktree, now.setupTree, now.tree);
    const note = `Belay moved your work onto a newer commit of its base, ${baseCommit.slice(0, 12)}. ${LOOK_AGAIN}`;
    return { ...(await applyWork(task.repository, work, baseCommit)), baseCommit, setupTree: null, note };
  });
  const updated = getTask(store, task.id);
  if (conflicts.length > 0) await handOver(store, updated, conflicts);
  else if (projectSettings(updated).taken.checks.length > 0) await recheckTask(store, updated);
}

async function handOver(store: Store, task: TaskRecord, conflicts: string[]): Promise<void> {
  const prompt = [
    "The base has moved, and your work conflicts with it in these files:",
    conflicts.join("\n"),
    "Resolve each conflict so that both sides keep their purpose, and remove the markers. The upper side is yours. " +
      "A file without markers is binary, or was deleted or moved on one side: decide what it should be.",
  ];
  await sendFollowUp(store, task, prompt.join("\n\n"), {}).catch((cause: unknown) => {
    const message = `The update left conflicts in ${conflicts.join(", ")}, and the agent could not be asked to resolve them.`;
    const hint = `resolve them yourself, ask with \`belay send\`, or run \`belay rewind ${task.id} undo\`.`;
    throw new Failure("update-conflicts", `${message} ${toProblem(cause).message}`, hint, { cause });
  });
}

/** What is there is saved before the first file is touched, so that even a step that is cut off can be undone. */
async function replaceFiles(
  store: Store,
  task: TaskRecord,
  purpose: "rewind" | "update",
  plan: (worktree: Worktree, now: Checkpoint) => Promise<Restored>,
): Promise<Restored> {
  return runInline(store, claimJob(store, task.id, { purpose }), async (journal) => {
    const { id, repository, baseCommit, setupTree, worktree } = getTask(store, task.id);
    if (!worktree) throw new Error(`Task ${id} has no worktree`);
    const now = { tree: await witnessTree(worktree, id), baseCommit, setupTree };
    const next = await plan(worktree, now);
    const saved = await withObstacles(worktree, now.tree, next.tree);
    for (const tree of [saved, next.tree]) await pinTree(repository, id, tree);
    journal({ kind: "tree.saved", payload: { ...now, tree: saved } });
    await restoreTree(worktree, saved, next.tree);
    await moveTaskBranch(store, { taskId: id, worktree }, next.baseCommit);
    journal({ kind: "tree.restored", payload: next });
    return next;
  });
}

function lastSaved(store: Store, id: string): Checkpoint {
  const saved = everyPayload(store, id, "tree.saved").at(-1);
  if (saved) return saved;
  throw new BelayError("nothing-to-undo", `Task ${id} has not been rewound or updated.`, "name one of its runs.");
}

function checkpointOf(store: Store, id: string, prefix: string): Checkpoint {
  const [run, ...others] = runsOf(store, id).filter((each) => prefix && each.id.startsWith(prefix.toLowerCase()));
  if (run?.checkpoint && others.length === 0) return run.checkpoint;
  const fault = others.length > 0 ? "several runs" : run ? "no files from the run" : "no run";
  throw new BelayError("unknown-run", `Task ${id} has ${fault} "${prefix}".`, `\`belay show ${id}\` lists its runs.`);
}
