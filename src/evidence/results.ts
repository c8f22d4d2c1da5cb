// What a task's checks have found so far, by all that a result depends on.
import { join } from "node:path";
import type { Layer } from "../layers/shelf.ts";
import { digest } from "../model/digest.ts";
import type { CommandResult } from "../model/evidence.ts";
import { readNote, writeNote } from "../process/note.ts";
import type { Subject } from "./checkout.ts";
import type { Observer } from "./command.ts";

interface KnownResult {
  result: CommandResult;
  /** As it was journaled. */
  output: string;
}

export interface Results {
  /** `commands` are all that ran in the checkout, in order, because one may build what the next needs. */
  find(commands: string[]): KnownResult | undefined;
  keep(commands: string[], known: KnownResult): void;
}

export async function resultsOn(run: Observer, subject: Subject, layer: Layer | undefined): Promise<Results> {
  const { layers, settings } = run;
  const { key } = await layers.recipe();
  const { allowHosts, sandbox } = settings;
  const reach = { allowHosts, sandbox: sandbox && { ...sandbox, attestation: null } };
  const fileOf = (commands: string[]): string =>
    join(layers.own, "results", digest({ subject, key, layer: layer?.folder ?? null, reach, commands }).slice(-32));
  return {
    find: (commands) => readNote(fileOf(commands)),
    keep(commands, known) {
      // One that was stopped or ran out of time has found nothing.
      if (known.result.exitCode !== null) writeNote(fileOf(commands), known);
    },
  };
}
