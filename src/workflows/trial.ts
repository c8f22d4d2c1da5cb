import { join } from "node:path";
import { type Observer, runCommand } from "../evidence/command.ts";
import { commitTree } from "../git/git.ts";
import { copyIgnoredFiles, copyIncludedFiles } from "../git/include.ts";
import type { Work } from "../git/merge.ts";
import { snapshot } from "../git/snapshot.ts";
import { createWorktree, discardWorktree, type Worktree } from "../git/worktree.ts";
import { newId } from "../model/id.ts";
import type { CheckCommand } from "../model/task.ts";
import type { Supervised } from "../runs/supervise.ts";
import { worktreeLock } from "../runs/workspace.ts";
import { trialPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";

export interface Trial {
  /** Completes "the checks on …". */
  subject: string;
  work: Work;
  checks: CheckCommand[];
  /** The result is to speak for this very tree, so a check that changes it fails. */
  exact?: boolean;
}

/** Runs checks on another tree than the task's, in a disposable checkout. Returns those that fail, or null if setup does. */
export async function tryChecks(
  store: Store,
  run: Supervised,
  { subject, work, checks, exact = false }: Trial,
): Promise<string[] | null> {
  const { journal, settings, worktree: own } = run;
  const { repository } = own;
  const path = trialPath(store, run.taskId);
  const base = await commitTree(repository, work.tree, work.baseCommit, "Trial");
  journal.add({ kind: "trial.started", payload: { subject, tree: work.tree } });
  try {
    const index = join(run.assignment.scratch, `index-${newId(8)}`);
    const worktree = await createWorktree({ repository, path, index, base, exclusively: worktreeLock(store) });
    // With no setup to install what the checks need, the task's own worktree has the only copy.
    await (settings.setup ? copyIncludedFiles(worktree) : copyIgnoredFiles(own, worktree));
    if (settings.setup && !(await passes(run, worktree, "setup", { name: "setup", command: settings.setup })))
      return null;
    const failed: string[] = [];
    const look = async (): Promise<string | null> => (exact ? snapshot(worktree) : null);
    for (const check of checks) {
      const before = await look();
      if (!(await passes(run, worktree, "check", check)) || (await look()) !== before) failed.push(check.name);
    }
    return failed;
  } finally {
    await discardWorktree(repository, path, base);
  }
}

async function passes(
  run: Supervised,
  worktree: Worktree,
  role: "setup" | "check",
  { name, command }: CheckCommand,
): Promise<boolean> {
  const observer: Observer = { ...run, worktree, enclose: () => run.enclose(role, { worktree }) };
  const result = await runCommand(observer, role, command, (text) =>
    run.journal.add({ kind: "trial.output", payload: { text } }),
  );
  run.journal.add({ kind: "trial.step", payload: { name, ...result } });
  run.signal.throwIfAborted();
  return result.failure === null;
}
