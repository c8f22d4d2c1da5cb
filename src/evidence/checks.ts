import { compareTrees } from "../git/diff.ts";
import { type Observer, runCommand } from "./command.ts";
import { observeTree } from "./tree.ts";

/**
 * Runs the task's checks on `start`, and returns the tree that they leave. A result speaks for a tree only if no check
 * changed it on the way: after one round with changes they all run again, and a second such round fails them.
 */
export async function runChecks(observer: Observer, start: string, mayRerun = true): Promise<string> {
  const { journal, settings, signal, worktree } = observer;
  journal.add({ kind: "checks.started", payload: { names: settings.checks.map(({ name }) => name), tree: start } });
  const changed = new Set<string>();
  let tree = start;
  for (const { name, command } of settings.checks) {
    if (signal.aborted) break;
    journal.add({ kind: "check.started", payload: { name, command } });
    const result = await runCommand(observer, "check", command, (text) =>
      journal.add({ kind: "check.output", payload: { name, text } }),
    );
    journal.add({ kind: "check.finished", payload: { name, tree, ...result } });
    const after = await observeTree(observer);
    if (after !== tree) for (const { path } of (await compareTrees(worktree, tree, after)).changes) changed.add(path);
    tree = after;
  }

  if (changed.size === 0 || signal.aborted) return tree;
  journal.add({ kind: "checks.changed-tree", payload: { paths: [...changed], tree, rerun: mayRerun } });
  return mayRerun ? runChecks(observer, tree, false) : tree;
}
