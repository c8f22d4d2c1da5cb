// The entry of the detached process that owns one run. See `Standby` for how it is started.

import { text } from "node:stream/consumers";
import { restoreNodeOptions } from "./environment/node-options.ts";
import { exitDetached } from "./process/exit.ts";
import { readAssignment } from "./runs/assignment.ts";
import { localPort } from "./runs/local-port.ts";
import { outcomeOfError, STOPPED } from "./runs/outcome.ts";
import type { Claim } from "./runs/queue.ts";
import { openRunLog } from "./runs/standby.ts";
import type { Ending } from "./runs/supervise.ts";
import { supervise } from "./runs/supervise.ts";
import { checkpointOf, releaseFiles } from "./runs/workspace.ts";
import { requireHeld } from "./runs/writes.ts";
import { endRun } from "./scheduler/scheduler.ts";
import { packJournal } from "./store/packing.ts";
import { updateRun } from "./store/runs.ts";
import { Store } from "./store/store.ts";
import { homePort } from "./workflows/home-port.ts";
import { perform } from "./workflows/perform.ts";

restoreNodeOptions();
const home = process.argv[2] as string;
const halt = new AbortController();
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => halt.abort(STOPPED));

void text(process.stdin).then(async (input) => {
  // Not 0, or the loader would keep the bytecode of a start that did nothing.
  if (input === "") exitDetached(1);
  const claim: Claim = JSON.parse(input);
  openRunLog(home, claim);
  await own(claim);
  exitDetached();
});

async function own(claim: Claim): Promise<void> {
  const store = await Store.open(home);
  const ending = await carryOut(store, claim).catch((error: unknown) => ({
    outcome: outcomeOfError(error, false),
    tree: null,
  }));
  // If any of this fails, the process ends, and the next way in recovers the run.
  releaseFiles(store, requireHeld(store, claim).taskId);
  const checkpoint = await checkpointOf(store, claim.taskId, ending.tree);
  // A signal is a stop too, so no rule may go on from it.
  if (halt.signal.reason === STOPPED) updateRun(store, claim.id, { stopRequested: 1 });
  await endRun(store, claim, ending.outcome, checkpoint);
  await packJournal(store, claim.taskId);
  store.close();
}

async function carryOut(store: Store, claim: Claim): Promise<Ending> {
  return supervise(readAssignment(store, claim), localPort(store, claim, homePort(store, claim)), halt, perform);
}
