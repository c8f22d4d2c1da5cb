import { compareTrees } from "../git/diff.ts";
import { findBase } from "../git/history.ts";
import { treeOf } from "../git/repository.ts";
import { headOf } from "../git/worktree.ts";
import type { Layer } from "../layers/shelf.ts";
import { withBothEnds } from "../model/abridge.ts";
import { errorCode } from "../model/error.ts";
import type { CommandResult } from "../model/evidence.ts";
import type { CheckCommand } from "../model/task.ts";
import { bringBack, type Subject, withCleanCheckout } from "./checkout.ts";
import { type Observer, runCommand } from "./command.ts";
import { explainMissingFiles } from "./missing-files.ts";
import { resultsOn } from "./results.ts";
import { layerFor } from "./setup.ts";
import { observeTree } from "./tree.ts";

const KEPT_OUTPUT = 12_000;

export interface Round {
  subject: Subject;
  layer: Layer | undefined;
  checks: CheckCommand[];
  /** Which of the results that are known already may stand. */
  reuse: "all" | "passed" | "none";
  onStart?(check: CheckCommand): void;
  onOutput(check: CheckCommand, text: string): void;
  /** `tree` is the one that the check began with, and `after` the one that it left. */
  onEnd(check: CheckCommand, result: CommandResult, trees: { tree: string; after: string }): void;
}

/** Runs checks one after another in a clean checkout, unless all their results are known. Returns the tree that they leave. */
export async function runRound(run: Observer, round: Round): Promise<string> {
  const { subject, layer, checks, reuse, onStart, onOutput, onEnd } = round;
  const results = await resultsOn(run, subject, layer);
  const upTo = (check: CheckCommand): string[] =>
    checks.slice(0, checks.indexOf(check) + 1).map(({ command }) => command);
  const known = checks.flatMap((check) => {
    const found = reuse === "none" ? undefined : results.find(upTo(check));
    return found && (reuse === "all" || !found.result.failure) ? { check, ...found } : [];
  });
  if (known.length === checks.length) {
    for (const { check, result, output } of known) {
      onStart?.(check);
      if (output) onOutput(check, output);
      onEnd(check, { ...result, reused: true }, { tree: subject.tree, after: subject.tree });
    }
    return subject.tree;
  }
  return withCleanCheckout(run, subject, layer, async (clean) => {
    let { tree } = subject;
    for (const check of checks) {
      if (run.signal.aborted) break;
      let output = "";
      onStart?.(check);
      const result = await runCommand(run, { role: "check", command: check.command, site: clean.site }, (text) => {
        output += text;
        onOutput(check, text);
      });
      const after = await clean.tree();
      onEnd(check, result, { tree, after });
      if (tree === subject.tree && after === tree) results.keep(upTo(check), { result, output: output.toWellFormed() });
      tree = after;
    }
    return tree;
  });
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
  journal.add({ kind: "checks.started", payload: { names: checks.map(({ name }) => name), tree: start } });
  const steps: string[] = [];
  const outputs = new Map<CheckCommand, string>();
  const failed: CheckCommand[] = [];
  const base = await findBase(worktree);
  const layer = await layerFor(run, { head: base, tree: start });
  const tree = await runRound(run, {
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
      journal.add({ kind: "check.finished", payload: { name: check.name, tree, ...result } });
      if (result.exitCode) failed.push(check);
      if (after !== tree) steps.push(after);
    },
  });
  if (signal.aborted) return observeTree(run);
  if (steps.length === 0) {
    const said = failed.map((check) => ({ command: check.command, output: outputs.get(check) ?? "" }));
    for (const payload of await explainMissingFiles(run, said)) journal.add({ kind: "sandbox.blocked", payload });
    await checkBase(run, base, failed, afresh);
    return observeTree(run);
  }

  const changed = new Set<string>();
  for (const [position, step] of steps.entries()) {
    for (const { path } of (await compareTrees(worktree, steps[position - 1] ?? start, step)).changes)
      changed.add(path);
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
  let output = "";
  try {
    await runRound(run, {
      subject,
      layer: await layerFor(run, subject),
      // With those before it, because one may build what the next needs.
      checks: settings.checks.slice(0, settings.checks.indexOf(last) + 1),
      reuse: afresh ? "none" : "all",
      onOutput(_, text) {
        output = withBothEnds(output + text, KEPT_OUTPUT);
      },
      onEnd(check, { exitCode }) {
        const payload = { name: check.name, failed: Boolean(exitCode), output: exitCode ? output.toWellFormed() : "" };
        if (failed.includes(check)) journal.add({ kind: "base.checked", payload });
        output = "";
      },
    });
  } catch (error) {
    // Then nothing is known of the base, and the task's own results stand.
    if (errorCode(error) !== "setup-failed" && !run.signal.aborted) throw error;
  }
}
