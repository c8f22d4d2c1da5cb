import { during, isInStep } from "../diagnostics/progress.ts";
import { Client } from "../operations/client.ts";
import type { OperationName } from "../operations/table.ts";
import { defaultHome } from "../store/home.ts";
import { Store } from "../store/store.ts";

/** What a slow call is shown as. Null is for one that hands the terminal to another program. */
const STEPS: Partial<Record<OperationName, string | null>> = {
  run: "Preparing the task",
  race: "Preparing the tasks",
  batch: "Preparing the batch's tasks",
  fork: "Copying the task",
  rewind: "Restoring the files",
  revert: "Restoring the file",
  update: "Moving the task's work",
  list: "Reading the tasks",
  diff: "Comparing the files",
  stop: "Stopping",
  stopBatch: "Stopping the batch's runs",
  rm: "Saving the task's files, and removing it",
  gc: "Reclaiming disk space",
  conflicts: "Trying merges",
  receipt: "Gathering the evidence",
  merge: "Preparing the merge",
  mergeAll: "Preparing the merges",
  pr: "Asking the forge",
  runtimes: "Looking for agents",
  shell: null,
  open: null,
};

/** Each call is a step, so that no command can be silent for long. */
class CommandClient extends Client {
  override callWith(name: OperationName, given: unknown, signal?: AbortSignal): Promise<unknown> {
    const call = (): Promise<unknown> => super.callWith(name, given, signal);
    // A command that has named its step knows better.
    const step = isInStep() ? null : STEPS[name];
    return step === null ? call() : during(step ?? "Working", call);
  }
}

export async function connect(home: string = defaultHome()): Promise<Client> {
  return new CommandClient(await Store.open(home), { kind: "person", name: "cli" });
}
