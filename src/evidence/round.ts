// One round of checks on one tree.

import type { Layer } from "../layers/shelf.ts";
import type { CommandResult } from "../model/evidence.ts";
import type { CheckCommand } from "../model/task.ts";
import { type Subject, withCleanCheckout } from "./checkout.ts";
import { type Observer, runCommand } from "./command.ts";
import { resultsOn } from "./results.ts";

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

/** Whether each check has a checkout of its own, and so sees nothing that another one built or changed. */
export function areApart({ settings }: Observer): boolean {
  return (settings.maxConcurrentChecks ?? 1) > 1;
}

export function runRound(run: Observer, round: Round): Promise<void> {
  return areApart(run) ? runSideBySide(run, round) : runInOrder(run, round);
}

/** A checkout cannot be shared: an overlay has one mount, and a change to the tree must be traced to its check. */
async function runSideBySide(run: Observer, round: Round): Promise<void> {
  const waiting = [...round.checks];
  const failure = new AbortController();
  const signal = AbortSignal.any([run.signal, failure.signal]);
  const runLane = async (lane: number): Promise<void> => {
    const places = { ...run.places, checkout: `${run.places.checkout}-${lane}` };
    const own = { ...run, places, signal, processes: run.processes.branch() };
    for (let check = waiting.shift(); check && !signal.aborted; check = waiting.shift())
      await runInOrder(own, { ...round, checks: [check] });
  };
  const lanes = waiting.slice(0, run.settings.maxConcurrentChecks).map((_, at) => runLane(at + 1));
  // One that cannot be run stops the others, and is reported once their processes and checkouts are gone.
  await Promise.all(lanes.map((lane) => lane.catch((error: unknown) => failure.abort(error))));
  await run.processes.end();
  failure.signal.throwIfAborted();
}

/** Runs checks one after another in a clean checkout, unless all their results are known. */
export async function runInOrder(run: Observer, round: Round): Promise<void> {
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
    return;
  }
  await withCleanCheckout(run, subject, layer, async (clean) => {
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
  });
}
