// While a task waits on a clock, a detached process with the right variables exists. It exits when none does.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { logged } from "../diagnostics/log.ts";
import { setNodeOptionsAside } from "../environment/node-options.ts";
import { identify } from "../process/table.ts";
import { SUPERVISOR_FLAGS } from "../runs/standby.ts";
import { variablesNow } from "../runs/variables.ts";
import type { Store } from "../store/store.ts";
import { isWatched, setWatcher, type Wait } from "../store/waits.ts";

/** Starts one for each of the waits that this process has the variables of. */
export function startWatchers(store: Store, unwatched: Wait[]): void {
  for (const { taskId, variables } of unwatched) {
    if (isWatched(store, variables) || variablesNow(store, taskId).mark !== variables.mark) continue;
    // In one transaction, so that two processes do not both start one.
    store.write(() => {
      if (isWatched(store, variables)) return;
      const entry = createRequire(import.meta.url).resolve("#watcher");
      const child = spawn(process.execPath, [...SUPERVISOR_FLAGS, entry, store.home, variables.mark], {
        cwd: store.home,
        env: setNodeOptionsAside(process.env),
        detached: true,
        stdio: "ignore",
      });
      child.on("error", logged("starting a watcher")).unref();
      if (child.pid) setWatcher(store, variables.mark, identify(child.pid));
    });
  }
}
