import { setTimeout as sleep } from "node:timers/promises";
import { runChecks } from "../evidence/checks.ts";
import { runSetup } from "../evidence/setup.ts";
import { witnessTree } from "../evidence/tree.ts";
import type { Outcome } from "../model/task.ts";
import { ProcessTree } from "../process/tree.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { POLL_MS } from "../store/store.ts";
import { Journal } from "./journal.ts";
import { COMPLETED, outcomeOfError, STOPPED } from "./outcome.ts";
import type { Assignment, RunPort } from "./port.ts";
import { AgentTurn, type RunContext } from "./turn.ts";

/** Carries one run to its end: setup, the agent's turn, then the checks. Aborting `halt` with `STOPPED` stops it. */
export async function supervise(assignment: Assignment, port: RunPort, halt: AbortController): Promise<void> {
  const { runId, taskId, worktree, settings } = assignment;
  const redactor = redactorFor(
    assignment.turn?.manifest.launcher.environment ?? { names: settings.env, sensitive: [] },
  );
  // A run that cannot be recorded must not go on.
  const fail = (error: unknown): void => halt.abort(error);
  const journal = new Journal(redactor, (entries) => port.append(entries), fail);
  const run: RunContext = {
    taskId,
    worktree,
    settings,
    port,
    journal,
    redactor,
    tree: new ProcessTree(runId),
    signal: halt.signal,
  };
  const turn = assignment.turn && new AgentTurn(run, assignment.turn);

  let over = false;
  const obey = async (): Promise<void> => {
    while (!over && !halt.signal.aborted) {
      for (const command of await port.takeCommands()) {
        if (command.type === "stop") halt.abort(STOPPED);
        else turn?.deliver(command.id, command.resolution);
      }
      await sleep(POLL_MS, undefined, { ref: false });
    }
  };
  obey().catch(fail);

  let outcome: Outcome;
  let tree: string | null;
  try {
    if (assignment.setup) await runSetup(run, assignment.setup.command, assignment.setup.startTree);
    outcome = (await turn?.run()) ?? COMPLETED;
    tree = await witnessTree(worktree, taskId);
    if (outcome.state === "completed" && settings.checks.length > 0) tree = await runChecks(run, tree);
    await journal.flush();
  } catch (error) {
    outcome = outcomeOfError(
      await run.tree.end().then(
        () => error,
        (survivor: unknown) => survivor,
      ),
      false,
    );
    await journal.endStreams().catch(() => {});
    tree = await witnessTree(worktree, taskId).catch(() => null);
  }
  over = true;
  await port.settle(redactor.data(outcome), tree);
}
