import { redactLogWith } from "../diagnostics/log.ts";
import type { Enclosure } from "../evidence/command.ts";
import { CommandVariables } from "../evidence/variables.ts";
import { agentsGitDir } from "../git/worktree.ts";
import { AgentLayer } from "../layers/agent-layer.ts";
import { includedSecrets } from "../layers/included.ts";
import { Layers } from "../layers/layers.ts";
import { errorCode, toProblem } from "../model/error.ts";
import type { Outcome } from "../model/task.ts";
import { namesakesOf } from "../process/paths.ts";
import { ProcessTree } from "../process/tree.ts";
import { redactorFor } from "../runtimes/environment.ts";
import { Confinement } from "./confinement.ts";
import { Journal } from "./journal.ts";
import { OVER_LIMIT, watchLimits } from "./limits.ts";
import { STOPPED } from "./outcome.ts";
import type { Assignment, RunPort } from "./port.ts";
import { AgentTurn, type RunContext } from "./turn.ts";

/** How often to look for commands unasked: for a signal that was lost, or a steer that came before the turn could take one. */
const LOOK_MS = 250;

export interface Supervised extends RunContext {
  assignment: Assignment;
  turn: AgentTurn | null;
}

export interface Ending {
  outcome: Outcome;
  /** What the worktree holds. Null if it cannot be read. */
  tree: string | null;
}

/** Carries one run to its end, for the caller to settle. `perform` is what the run is for. Aborting `halt` with `STOPPED` stops it. */
export async function supervise(
  assignment: Assignment,
  port: RunPort,
  halt: AbortController,
  perform: (run: Supervised) => Promise<Ending>,
): Promise<Ending> {
  const { runId, taskId, worktree, settings, places, untouched, usersTree, isStacked } = assignment;
  const redactor = redactorFor(assignment.environment);
  redactor.learn(assignment.turn?.message.secrets ?? []);
  redactor.learn([...includedSecrets(worktree), ...(assignment.secrets ?? [])]);
  redactLogWith("run", redactor);
  // A run that cannot be recorded must not go on.
  const fail = (error: unknown): void => halt.abort(error);
  const journal = new Journal(redactor, (entries) => port.append(entries), fail);
  const base = {
    journal,
    port,
    redactor,
    processes: new ProcessTree(runId),
    layers: new Layers(places, worktree, settings),
    agentLayer: new AgentLayer(places.own, worktree),
  };
  const confinement =
    settings.sandbox && new Confinement(assignment, base, (rejection) => turn?.explain(rejection, false));
  const unconfined = (processes = base.processes): Enclosure => ({
    start: (program) => processes.start(program),
    explain() {},
    close() {},
  });
  const run: RunContext = {
    ...base,
    taskId,
    worktree,
    settings,
    places,
    untouched,
    usersTree,
    isStacked,
    signal: halt.signal,
    variables: new CommandVariables(assignment.listing, (payload) => journal.add({ kind: "sandbox.blocked", payload })),
    enclose: async (role, extras) => confinement?.enclose(role, extras) ?? unconfined(extras?.processes),
  };
  const turn: AgentTurn | null = assignment.turn && new AgentTurn(run, assignment.turn);

  let over = false;
  const obey = async (): Promise<void> => {
    while (!over && !halt.signal.aborted) {
      for (const command of await port.takeCommands(turn?.steerable ?? false)) {
        if (command.type === "stop") return halt.abort(STOPPED);
        redactor.learn(command.type === "steer" ? command.message.secrets : command.secrets);
        if (command.type === "steer") turn?.steer(command.id, command.message).catch(fail);
        else for (const asker of [turn, confinement]) asker?.deliver(command.id, command.resolution);
      }
      await port.bell.wait(LOOK_MS);
    }
  };
  obey().catch(fail);

  const folders = [places.own, places.scratch, worktree.path, agentsGitDir(worktree)];
  const endWatch = watchLimits(
    settings.limits ?? {},
    {
      tree: base.processes,
      disk: assignment.home,
      folders: () => [...folders, ...namesakesOf(places.checkout), ...base.layers.begun],
    },
    (error) => {
      fail(error);
      base.processes.kill();
    },
  );

  const { outcome, tree } = await perform({ ...run, assignment, turn }).finally(endWatch);
  over = true;
  // A turn that completed before a check passed the limit stays so, or `retry` would send it again.
  const limit = errorCode(halt.signal.reason) === OVER_LIMIT && !outcome.error ? toProblem(halt.signal.reason) : null;
  return { outcome: redactor.data({ ...outcome, error: outcome.error ?? limit }), tree };
}
