import { compareTrees } from "../git/diff.ts";
import { findBase } from "../git/history.ts";
import { treeOf } from "../git/repository.ts";
import { headOf } from "../git/worktree.ts";
import { withBothEnds } from "../model/abridge.ts";
import { errorCode } from "../model/error.ts";
import type { CheckCommand } from "../model/task.ts";
import { bringBack } from "./checkout.ts";
import type { Observer } from "./command.ts";
import { explainMissingFiles } from "./missing-files.ts";
import { areApart, type Round, runInOrder, runRound } from "./round.ts";
import { layerFor } from "./setup.ts";
import { observeTree } from "./tree.ts";

const KEPT_OUTPUT = 12_000;

/** What a check changed: `tree` is the one that it began with, and `after` the one that it left. */
interface Edit {
  check: CheckCommand;
  tree: string;
  after: string;
}

/**
 * Runs the task's checks on `start`, and returns the tree that the worktree then has. A result speaks for a tree only if
 * no check changed it on the way: after one round with changes they all run again, and a second such round fails them.
 */
export async function runChecks(
  run: Observer,
  start: string,
  { afresh = false, mayRerun = true } = {},
): Promise<string> {
  const { journal, settings, signal, worktree } = run;
  const { checks } = settings;
  const begin = (): void =>
    journal.add({ kind: "checks.started", payload: { names: checks.map(({ name }) => name), tree: start } });
  begin();
  const edits: Edit[] = [];
  const outputs = new Map<CheckCommand, string>();
  const failures = new Set<CheckCommand>();
  const base = await findBase(worktree);
  const layer = await layerFor(run, { head: base, tree: start });
  const round: Round = {
    subject: { head: headOf(worktree), tree: start },
    layer,
    checks,
    reuse: afresh ? "none" : "all",
    onStart: ({ name, command }) => journal.add({ kind: "check.started", payload: { name, command } }),
    onOutput(check, text) {
      outputs.set(check, withBothEnds((outputs.get(check) ?? "") + text, KEPT_OUTPUT));
      journal.add({ kind: "check.output", payload: { name: check.name, text } });
    },
    onEnd(check, result, { tree, after }) {
      const changed = after === tree ? {} : { changedTree: true };
      journal.add({ kind: "check.finished", payload: { name: check.name, tree, ...result, ...changed } });
      if (result.exitCode) failures.add(check);
      if (after !== tree) edits.push({ check, tree, after });
    },
  };
  await runRound(run, round);
  // Edits that were made apart may clash, as those of two formatters do. Made again in one checkout, they add up.
  if (areApart(run) && mayRerun && !signal.aborted && new Set(edits.map(({ after }) => after)).size > 1) {
    begin();
    await runInOrder(run, { ...round, checks: checks.filter((check) => edits.some((edit) => edit.check === check)) });
  }
  if (signal.aborted) return observeTree(run);
  const tree = edits.at(-1)?.after;
  if (tree === undefined) {
    const failed = checks.filter((check) => failures.has(check));
    const said = failed.map((check) => ({ command: check.command, output: outputs.get(check) ?? "" }));
    for (const payload of await explainMissingFiles(run, said)) journal.add({ kind: "sandbox.blocked", payload });
    await checkBase(run, base, failed, afresh);
    return observeTree(run);
  }

  const changed = new Set<string>();
  for (const edit of edits) {
    for (const { path } of (await compareTrees(worktree, edit.tree, edit.after)).changes) changed.add(path);
  }
  await bringBack(worktree, start, tree);
  journal.add({ kind: "checks.changed-tree", payload: { paths: [...changed], tree, rerun: mayRerun } });
  const now = await observeTree(run);
  return mayRerun ? runChecks(run, now, { afresh, mayRerun: false }) : now;
}

/** Finds out which of the checks that failed also fail without the task's changes. */
async function checkBase(run: Observer, base: string, failed: CheckCommand[], afresh: boolean): Promise<void> {
  const last = failed.at(-1);
  if (!last) return;
  const { journal, settings, worktree } = run;
  const subject = { head: base, tree: await treeOf(worktree, base) };
  const outputs = new Map<CheckCommand, string>();
  try {
    await runRound(run, {
      subject,
      layer: await layerFor(run, subject),
      // In one checkout, with those before it, because one may build what the next needs.
      checks: areApart(run) ? failed : settings.checks.slice(0, settings.checks.indexOf(last) + 1),
      reuse: afresh ? "none" : "all",
      onOutput(check, text) {
        outputs.set(check, withBothEnds((outputs.get(check) ?? "") + text, KEPT_OUTPUT));
      },
      onEnd(check, { exitCode }) {
        const output = exitCode ? (outputs.get(check) ?? "").toWellFormed() : "";
        const payload = { name: check.name, failed: Boolean(exitCode), output };
        if (failed.includes(check)) journal.add({ kind: "base.checked", payload });
      },
    });
  } catch (error) {
    // Then nothing is known of the base, and the task's own results stand.
    if (errorCode(error) !== "setup-failed" && !run.signal.aborted) throw error;
  }
}
