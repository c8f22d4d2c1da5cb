import { runChecks } from "../evidence/checks.ts";
import { runSetup } from "../evidence/setup.ts";
import { observeTree } from "../evidence/tree.ts";
import { toProblem } from "../model/error.ts";
import type { Outcome } from "../model/task.ts";
import { COMPLETED, outcomeOfError } from "./outcome.ts";
import type { Ending, Supervised } from "./supervise.ts";

/** Setup, the agent's turn if there is one, then the checks. */
export async function editAndCheck(run: Supervised): Promise<Ending> {
  const { setup, unmerged } = run.assignment;
  const [early, late] = unmerged && run.turn ? [null, setup] : [setup, null];
  const outcome = await attempt(run, async () => {
    if (early) await runSetup(run, early);
    return run.turn?.run();
  });
  if (outcome.state !== "completed") return { outcome, tree: await gatherEvidence(run, false) };
  return { outcome, tree: await gatherEvidence(run, true, late) };
}

/** For a run that the checks do not follow. */
export async function only(run: Supervised, step: () => Promise<Outcome | undefined>): Promise<Ending> {
  return { outcome: await attempt(run, step), tree: await gatherEvidence(run, false) };
}

/** For a run that leaves no files to look at. */
export async function attempt(run: Supervised, step: () => Promise<Outcome | undefined>): Promise<Outcome> {
  try {
    return (await step()) ?? COMPLETED;
  } catch (error) {
    const survivor = await run.processes.end().catch((failure: unknown) => failure);
    await run.journal.endStreams().catch(() => {});
    return outcomeOfError(survivor ?? error, false);
  }
}

/** A failure here leaves the turn's outcome alone, or `retry` would send a completed prompt again. It fails the checks. */
async function gatherEvidence(run: Supervised, check: boolean, setup: string | null = null): Promise<string | null> {
  const { journal, settings } = run;
  const checking = check && settings.checks.length > 0;
  try {
    if (setup) await runSetup(run, setup);
    const tree = await observeTree(run);
    return checking ? await runChecks(run, tree) : tree;
  } catch (error) {
    if (checking)
      journal.add({ kind: "checks.started", payload: { names: settings.checks.map(({ name }) => name), tree: "" } });
    journal.add({ kind: "evidence.failed", payload: { message: toProblem(error).message } });
    return setup ? observeTree(run).catch(() => null) : null;
  } finally {
    await journal.flush().catch(() => {});
  }
}
