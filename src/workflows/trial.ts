import { runRound } from "../evidence/round.ts";
import { layerFor } from "../evidence/setup.ts";
import type { Work } from "../git/merge.ts";
import { errorCode } from "../model/error.ts";
import type { CheckCommand } from "../model/task.ts";
import type { Supervised } from "../runs/supervise.ts";

export interface Trial {
  /** Completes "the checks on …". */
  subject: string;
  work: Work;
  checks: CheckCommand[];
  /** The result is to speak for this very tree, so a check that changes it fails. */
  exact?: boolean;
}

/** Runs checks on another tree than the task's. Returns those that fail, or null if setup does. */
export async function tryChecks(
  run: Supervised,
  { subject: what, work, checks, exact = false }: Trial,
): Promise<string[] | null> {
  const { journal, signal } = run;
  const subject = { head: work.baseCommit, tree: work.tree };
  journal.add({ kind: "trial.started", payload: { subject: what, tree: work.tree } });
  const failed = new Set<string>();
  try {
    await runRound(run, {
      subject,
      checks,
      layer: await layerFor(run, subject),
      // Nobody can ask for a trial afresh, so one that failed is always tried again.
      reuse: "passed",
      onOutput: ({ name }, text) => journal.add({ kind: "trial.output", payload: { name, text } }),
      onEnd({ name }, result, { tree, after }) {
        journal.add({ kind: "trial.step", payload: { name, ...result } });
        if (result.failure || (exact && after !== tree)) failed.add(name);
      },
    });
  } catch (error) {
    if (errorCode(error) === "setup-failed") return null;
    throw error;
  }
  signal.throwIfAborted();
  return checks.map(({ name }) => name).filter((name) => failed.has(name));
}
