import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { identify } from "../process/table.ts";
import { updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { outcomeOfError } from "./outcome.ts";
import { type Claim, holds, settleRun } from "./queue.ts";
import { provideWorktree } from "./workspace.ts";

/** Hands a claimed run to a supervisor of its own, which outlives this process. If that fails, so does the run. */
export async function dispatch(store: Store, claim: Claim | undefined): Promise<void> {
  if (!claim) return;
  try {
    await provideWorktree(store, getTask(store, claim.taskId));
    const entry = createRequire(import.meta.url).resolve("#supervisor");
    const args = [entry, store.home, claim.taskId, claim.id, String(claim.generation)];
    const supervisor = spawn(process.execPath, args, { cwd: store.home, detached: true, stdio: "ignore" });
    await once(supervisor, "spawn");
    supervisor.unref();
    recordSupervisor(store, claim, supervisor.pid as number);
  } catch (error) {
    store.commit(() => settleRun(store, claim, outcomeOfError(error, false), null));
    throw error;
  }
}

/** Launcher and supervisor both do this, so the run has a live owner whichever of them comes first or dies. */
export function recordSupervisor(store: Store, claim: Claim, pid: number): boolean {
  const owner = identify(pid);
  return store.write(() => {
    const held = holds(store, claim) !== undefined;
    if (held) updateRun(store, claim.id, { owner, supervisorPid: pid });
    return held;
  });
}
