import { ignore, logError, logged } from "../diagnostics/log.ts";
import { runChecks } from "../evidence/checks.ts";
import { noteSecretPlaces } from "../evidence/secret-places.ts";
import { giveDependencies, setUpWorktree } from "../evidence/setup.ts";
import { observeTree } from "../evidence/tree.ts";
import { copyIncluded, includedSecrets } from "../layers/included.ts";
import { errorCode, toProblem } from "../model/error.ts";
import type { Outcome } from "../model/task.ts";
import { COMPLETED, outcomeOfError } from "./outcome.ts";
import type { Ending, Supervised } from "./supervise.ts";

/** Setup, the agent's turn if there is one, then the checks. */
export async function editAndCheck(run: Supervised): Promise<Ending> {
  const { needsSetup, unmerged } = run.assignment;
  const outcome = await attempt(run, async () => {
    await prepareWorktree(run);
    // A person may have edited since the last run, and that is not this run's change.
    return run.turn?.run({
      tree: run.untouched ? undefined : await observeTree(run).catch(logged("reading the worktree")),
    });
  });
  if (outcome.state !== "completed") return { outcome, tree: await gatherEvidence(run, false) };
  return { outcome, tree: await gatherEvidence(run, true, needsSetup && unmerged && run.turn !== null) };
}

/** With conflict markers in the files, setup waits until the agent has had its turn. */
export async function prepareWorktree(run: Supervised): Promise<void> {
  const { needsSetup, unmerged } = run.assignment;
  await includeFiles(run);
  if (needsSetup && !(unmerged && run.turn)) await setUpWorktree(run);
  else if (run.turn && !run.settings.setup && !run.agentLayer.lower) await giveDependencies(run);
}

/** Also those that the user has listed since the task began. */
async function includeFiles({ worktree, layers, redactor }: Supervised): Promise<void> {
  await copyIncluded(worktree, await layers.included());
  redactor.learn(includedSecrets(worktree));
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
    await run.journal.endStreams().catch(ignore("a failed write has halted the run"));
    return outcomeOfError(survivor ?? error, false);
  }
}

/** A failure here leaves the turn's outcome alone, or `retry` would send a completed prompt again. It fails the checks. */
async function gatherEvidence(run: Supervised, check: boolean, setup = false): Promise<string | null> {
  const { journal, settings } = run;
  const checking = check && settings.checks.length > 0;
  try {
    if (setup) await setUpWorktree(run);
    const tree = await observeTree(run);
    const noteSecrets = (seen: string): Promise<unknown> =>
      noteSecretPlaces(run.worktree, seen, run.redactor).catch(logged("looking for secrets"));
    if (run.turn) await noteSecrets(tree);
    const after = checking ? await runChecks(run, tree, { afresh: run.assignment.job.purpose === "check" }) : tree;
    if (after !== tree) await noteSecrets(after);
    return after;
  } catch (error) {
    logError("gathering evidence", error);
    // With the tree, the failure can go back to the agent, whose change may have broken setup.
    const seen =
      errorCode(error) === "setup-failed" || run.signal.aborted
        ? await ((await observeTree(run).catch(logged("reading the worktree"))) ?? null)
        : null;
    if (checking)
      journal.add({
        kind: "checks.started",
        payload: { names: settings.checks.map(({ name }) => name), tree: seen ?? "" },
      });
    journal.add({ kind: "evidence.failed", payload: { message: toProblem(error).message } });
    return seen;
  } finally {
    await journal.flush().catch(ignore("a failed write has halted the run"));
  }
}
