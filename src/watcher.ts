// The entry of the detached process that takes up tasks when their time has come. See `scheduler/watchers.ts`.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { logFile, logged, openLog } from "./diagnostics/log.ts";
import { restoreNodeOptions } from "./environment/node-options.ts";
import { exitDetached } from "./process/exit.ts";
import { redactorFor } from "./runtimes/environment.ts";
import { wake } from "./scheduler/course/wake.ts";
import { schedule } from "./scheduler/scheduler.ts";
import { Store } from "./store/store.ts";
import { allWaits, findWait, setWatcher, type Wait, watcherOf } from "./store/waits.ts";

/** A timer does not run while a laptop sleeps, so it looks at the clock this often. */
const TICK_MS = 500;

restoreNodeOptions();
const [home = "", mark = ""] = process.argv.slice(2);
openLog({ file: logFile(home), redactor: redactorFor });
await watch(await Store.open(home)).catch(logged("watching"));
exitDetached();

async function watch(store: Store): Promise<void> {
  while (existsSync(home)) {
    const waits = store.write(() => ownWaits(store));
    if (waits.length === 0) return;
    await schedule(store).catch(logged("scheduling"));
    for (const { taskId } of waits) {
      const wait = findWait(store, taskId);
      if (wait && Date.parse(wait.dueAt) <= Date.now()) await wake(store, wait).catch(logged("taking up a task"));
    }
    await sleep(TICK_MS);
  }
}

/** With none left, it gives up its place in the same transaction, so that the next wait starts another watcher. */
function ownWaits(store: Store): Wait[] {
  // Whoever started this process may have been killed before it could say so.
  if (watcherOf(store, mark)?.pid !== process.pid) return [];
  const waits = allWaits(store).filter(({ variables }) => variables.mark === mark);
  if (waits.length === 0) setWatcher(store, mark, null);
  return waits;
}
