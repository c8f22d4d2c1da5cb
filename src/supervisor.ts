// The entry of the detached process that owns one run. See `Standby` for how it is started.

import { text } from "node:stream/consumers";
import { restoreNodeOptions } from "./environment/node-options.ts";
import { readAssignment } from "./runs/assignment.ts";
import { localPort, settleLocal } from "./runs/local-port.ts";
import { outcomeOfError, STOPPED } from "./runs/outcome.ts";
import type { Claim } from "./runs/queue.ts";
import { supervise } from "./runs/supervise.ts";
import { Store } from "./store/store.ts";
import { perform } from "./workflows/perform.ts";

restoreNodeOptions();
const halt = new AbortController();
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => halt.abort(STOPPED));

void text(process.stdin).then(async (input) => {
  // Not 0, or the loader would keep the bytecode of a start that did nothing.
  if (input === "") process.exit(1);
  await own(JSON.parse(input));
  process.exit();
});

async function own(claim: Claim): Promise<void> {
  const store = await Store.open(process.argv[2] as string);
  try {
    const ending = await supervise(readAssignment(store, claim), localPort(store, claim), halt, (run) =>
      perform(store, run),
    );
    await settleLocal(store, claim, ending);
  } catch (error) {
    // If this fails too, the process ends, and the next way in recovers the run.
    await settleLocal(store, claim, { outcome: outcomeOfError(error, false), tree: null });
  }
  store.close();
}
