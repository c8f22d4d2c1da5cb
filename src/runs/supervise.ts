import { setTimeout as sleep } from "node:timers/promises";
import { runChecks } from "../evidence/checks.ts";
import type { Enclosure } from "../evidence/command.ts";
import { runSetup } from "../evidence/setup.ts";
import { observeTree } from "../evidence/tree.ts";
import { toProblem } from "../model/error.ts";
import type { Outcome } from "../model/task.ts";
import { ProcessTree } from "../process/tree.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { POLL_MS } from "../store/store.ts";
import { Confinement } from "./confinement.ts";
import { Journal } from "./journal.ts";
import { COMPLETED, outcomeOfError, STOPPED } from "./outcome.ts";
import type { Assignment, RunPort } from "./port.ts";
import { AgentTurn, type RunContext } from "./turn.ts";

/** Carries one run to its end: setup, the agent's turn, then the checks. Aborting `halt` with `STOPPED` stops it. */
export async function supervise(assignment: Assignment, port: RunPort, halt: AbortController): Promise<void> {
  const { runId, taskId, worktree, settings } = assignment;
  const redactor = redactorFor(assignment.environment);
  redactor.learn(assignment.turn?.message.secrets ?? []);
  // A run that cannot be recorded must not go on.
  const fail = (error: unknown): void => halt.abort(error);
  const journal = new Journal(redactor, (entries) => port.append(entries), fail);
  const base = { journal, port, redactor, tree: new ProcessTree(runId) };
  const confinement = settings.sandbox && new Confinement(assignment, base);
  const inTheOpen: Enclosure = { start: (program) => base.tree.start(program), explain() {}, close() {} };
  const run: RunContext = {
    ...{ ...base, taskId, worktree, settings, signal: halt.signal },
    enclose: async (role, extras) => confinement?.enclose(role, extras) ?? inTheOpen,
  };
  const turn = assignment.turn && new AgentTurn(run, assignment.turn);

  let over = false;
  const obey = async (): Promise<void> => {
    while (!over && !halt.signal.aborted) {
      for (const command of await port.takeCommands(turn?.steerable ?? false)) {
        if (command.type === "stop") return halt.abort(STOPPED);
        redactor.learn(command.type === "steer" ? command.message.secrets : command.secrets);
        if (command.type === "steer") turn?.steer(command.id, command.message).catch(fail);
        else for (const asker of [turn, confinement]) asker?.deliver(command.id, command.resolution);
      }
      await sleep(POLL_MS, undefined, { ref: false });
    }
  };
  obey().catch(fail);

  const outcome = await work(run, assignment, turn);
  const tree = await gatherEvidence(run, outcome);
  over = true;
  await port.settle(redactor.data(outcome), tree);
}

async function work(run: RunContext, { setup }: Assignment, turn: AgentTurn | null): Promise<Outcome> {
  try {
    if (setup) await runSetup(run, setup);
    return (await turn?.run()) ?? COMPLETED;
  } catch (error) {
    const survivor = await run.tree.end().catch((failure: unknown) => failure);
    await run.journal.endStreams().catch(() => {});
    return outcomeOfError(survivor ?? error, false);
  }
}

/** A failure here leaves the turn's outcome alone, or `retry` would send a completed prompt again. It fails the checks. */
async function gatherEvidence(run: RunContext, outcome: Outcome): Promise<string | null> {
  const { journal, settings } = run;
  const checking = outcome.state === "completed" && settings.checks.length > 0;
  try {
    const tree = await observeTree(run);
    return checking ? await runChecks(run, tree) : tree;
  } catch (error) {
    if (checking)
      journal.add({ kind: "checks.started", payload: { names: settings.checks.map(({ name }) => name), tree: "" } });
    journal.add({ kind: "evidence.failed", payload: { message: toProblem(error).message } });
    return null;
  } finally {
    await journal.flush().catch(() => {});
  }
}
