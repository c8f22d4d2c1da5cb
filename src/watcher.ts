// The entry of the detached process that takes up tasks when their time has come. See `scheduler/watchers.ts`.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { logError, logFile, logged, openLog } from "./diagnostics/log.ts";
import { restoreNodeOptions } from "./environment/node-options.ts";
import { exitDetached } from "./process/exit.ts";
import { redactorFor } from "./runtimes/environment.ts";
import { wake } from "./scheduler/course/wake.ts";
import { schedule } from "./scheduler/scheduler.ts";
import { Store } from "./store/store.ts";
import { allWaits, findWait, setWatcher, shellsToWatch, watcherOf } from "./store/waits.ts";

/** A timer does not run while a laptop sleeps, so it looks at the clock this often. */
const TICK_MS = 500;
const AFTER_FAILURE_MS = 60_000;

restoreNodeOptions();
const [home = "", shell = ""] = process.argv.slice(2);
openLog({ file: logFile(home), redactor: redactorFor });
await watch(await Store.open(home)).catch(logged("watching"));
exitDetached();

async function watch(store: Store): Promise<void> {
  /** For a task whose next wait could not be stored, as on a full disk. */
  const notBefore = new Map<string, number>();
  while (existsSync(home) && store.write(() => isNeeded(store))) {
    await schedule(store).catch(logged("scheduling"));
    for (const { taskId } of allWaits(store)) {
      const wait = findWait(store, taskId);
      if (wait?.variables.shell !== shell || Math.max(Date.parse(wait.dueAt), notBefore.get(taskId) ?? 0) > Date.now())
        continue;
      await wake(store, wait).catch((error: unknown) => {
        logError("taking up a task", error);
        notBefore.set(taskId, Date.now() + AFTER_FAILURE_MS);
      });
    }
    await sleep(TICK_MS);
  }
}

/** With nothing left, it gives up its place in the same transaction, so that the next wait starts another watcher. */
function isNeeded(store: Store): boolean {
  // Whoever started this process may have been killed before it could say so.
  if (watcherOf(store, shell)?.pid !== process.pid) return false;
  const needed = shellsToWatch(store).some((variables) => variables.shell === shell);
  if (!needed) setWatcher(store, shell, null);
  return needed;
}
