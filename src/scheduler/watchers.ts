// While a task waits on a clock, a detached process with the right variables exists. It exits when none does.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { logged } from "../diagnostics/log.ts";
import { setNodeOptionsAside } from "../environment/node-options.ts";
import type { ShellMark } from "../model/course-record.ts";
import { identify } from "../process/table.ts";
import { withBase } from "../runs/admission.ts";
import { SUPERVISOR_FLAGS } from "../runs/standby.ts";
import { variablesNow } from "../runs/variables.ts";
import type { Store } from "../store/store.ts";
import { isWatched, setWatcher } from "../store/waits.ts";

/** Starts one for each of the shells whose keys this process has. */
export function startWatchers(store: Store, unwatched: ShellMark[]): void {
  const { mark } = variablesNow(store);
  for (const variables of unwatched.filter((each) => each.mark === mark)) {
    // In one transaction, so that two processes do not both start one.
    store.write(() => {
      if (isWatched(store, variables)) return;
      const entry = createRequire(import.meta.url).resolve("#watcher");
      const child = spawn(process.execPath, [...SUPERVISOR_FLAGS, entry, store.home, variables.shell], {
        cwd: store.home,
        env: setNodeOptionsAside(withBase(variables.base)),
        detached: true,
        stdio: "ignore",
      });
      child.on("error", logged("starting a watcher")).unref();
      if (child.pid) setWatcher(store, variables.shell, identify(child.pid));
    });
  }
}
