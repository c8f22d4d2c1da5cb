import { isTestFile } from "../evidence/concerns.ts";
import { withoutSetup } from "../evidence/tree.ts";
import { replayOnBase } from "../git/diff.ts";
import { treeOf } from "../git/repository.ts";
import type { Proof } from "../model/evidence.ts";
import type { Supervised } from "../runs/supervise.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { tryChecks } from "./trial.ts";

/** Finds out whether the change's tests notice when the rest of the change is taken away. */
export async function prove(store: Store, run: Supervised, tree: string): Promise<undefined> {
  run.signal.throwIfAborted();
  const [status, reason] = await judge(store, run, tree);
  run.journal.add({ kind: "proof.finished", payload: { status, reason, tree } });
}

async function judge(store: Store, run: Supervised, tree: string): Promise<[Proof["status"], reason: string]> {
  const { worktree, settings } = run;
  const { baseCommit, evidence, setupTree } = getTask(store, run.taskId);
  if (evidence.checks.some(({ status }) => status !== "passed"))
    return ["inconclusive", "The checks fail on the change itself."];
  const whole = await withoutSetup(worktree, setupTree, tree);
  const testsAlone = await replayOnBase(worktree, baseCommit, whole, { only: isTestFile });
  if (testsAlone === (await treeOf(worktree.repository, baseCommit)))
    return ["unproven", "The change adds or edits no file that is named as a test."];
  if (testsAlone === whole) return ["inconclusive", "The change holds only tests, so there is nothing to take away."];

  const subject = "the base with the change's tests";
  const failed = await tryChecks(run, {
    subject,
    work: { baseCommit, tree: testsAlone },
    checks: settings.checks,
  });
  if (!failed) return ["inconclusive", `Setup fails on ${subject}.`];
  if (failed.length === 0) return ["unproven", "The change's tests pass without the rest of it."];

  // A check that fails in any fresh checkout says nothing of the base.
  const checks = settings.checks.filter(({ name }) => failed.includes(name));
  const control = await tryChecks(run, {
    subject: "the whole change, afresh",
    work: { baseCommit, tree: whole },
    checks,
  });
  const telling = failed.filter((name) => control && !control.includes(name));
  if (telling.length === 0)
    return ["inconclusive", "In a fresh checkout, the same checks fail with the whole change too."];
  return ["proven", `With the change's tests on the base, these fail as they should: ${telling.join(", ")}.`];
}
