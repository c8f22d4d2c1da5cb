import { compareTrees } from "../git/diff.ts";
import { type Observer, runCommand } from "./command.ts";
import { witnessTree } from "./tree.ts";

/**
 * Runs the task's checks on `tree`, and returns the tree that they leave. A result speaks for a tree only if the
 * checks left that tree alone: after one change they run again, and a second change fails them.
 */
export async function runChecks(observer: Observer, tree: string, mayRerun = true): Promise<string> {
  const { journal, settings, signal, taskId, worktree } = observer;
  journal.add({ kind: "checks.started", payload: { names: settings.checks.map(({ name }) => name), tree } });
  for (const { name, command } of settings.checks) {
    if (signal.aborted) break;
    journal.add({ kind: "check.started", payload: { name, command } });
    const result = await runCommand(observer, command, settings.timeouts.check, (text) =>
      journal.add({ kind: "check.output", payload: { name, text } }),
    );
    journal.add({ kind: "check.finished", payload: { name, tree, ...result } });
  }

  const after = await witnessTree(worktree, taskId);
  if (after === tree || signal.aborted) return after;
  const paths = (await compareTrees(worktree, tree, after)).changes.map(({ path }) => path);
  journal.add({ kind: "checks.changed-tree", payload: { paths, tree: after, rerun: mayRerun } });
  return mayRerun ? runChecks(observer, after, false) : after;
}
