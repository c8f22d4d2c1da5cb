import { isTestFile } from "../evidence/concerns.ts";
import { asText, entriesBetween, withEntries } from "../git/entries.ts";
import { findBase } from "../git/history.ts";
import { treeOf } from "../git/repository.ts";
import type { Proof } from "../model/evidence.ts";
import { homeOf } from "../runs/port.ts";
import type { Supervised } from "../runs/supervise.ts";
import { tryChecks } from "./trial.ts";

/** Finds out whether the change's tests notice when the rest of the change is taken away. */
export async function prove(run: Supervised, tree: string): Promise<undefined> {
  run.signal.throwIfAborted();
  const [status, reason] = await judge(run, tree);
  run.journal.add({ kind: "proof.finished", payload: { status, reason, tree } });
}

async function judge(run: Supervised, tree: string): Promise<[Proof["status"], reason: string]> {
  const { worktree, settings } = run;
  const evidence = homeOf(run).evidence();
  if (evidence.checks.some(({ status }) => status !== "passed"))
    return ["inconclusive", "The checks fail on the change itself."];
  const baseCommit = await findBase(worktree);
  const tests = (await entriesBetween(worktree, baseCommit, tree)).filter(({ path }) => isTestFile(asText(path)));
  const testsAlone = await withEntries(worktree, baseCommit, tests);
  if (tests.length === 0) return ["unproven", "The change adds or edits no file that is named as a test."];
  if (testsAlone === tree) return ["inconclusive", "The change holds only tests, so there is nothing to take away."];

  const subject = "the base with the change's tests";
  const failed = await tryChecks(run, {
    subject,
    work: { baseCommit, tree: testsAlone },
    checks: settings.checks,
  });
  if (!failed) return ["inconclusive", `Setup fails on ${subject}.`];
  if (failed.length === 0) return ["unproven", "The change's tests pass without the rest of it."];

  const base = { baseCommit, tree: await treeOf(worktree, baseCommit) };
  const anyway = await tryChecks(run, { subject: "the base", work: base, checks: settings.checks });
  const telling = failed.filter((name) => anyway && !anyway.includes(name));
  if (telling.length === 0) return ["inconclusive", "The same checks fail on the base without the change's tests too."];
  return ["proven", `With the change's tests on the base, these fail as they should: ${telling.join(", ")}.`];
}
