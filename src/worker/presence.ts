import { setTimeout as sleep } from "node:timers/promises";
import type { Hello, Welcome } from "../cluster/protocol.ts";
import { ignore } from "../diagnostics/log.ts";
import { toProblem } from "../model/error.ts";
import { dropCheckout } from "./checkout.ts";
import type { Places } from "./places.ts";
import { openRunOf } from "./result.ts";

const RETRY_MS = 500;
const SWEEP_MS = 10 * 60_000;

interface Presence {
  drain: AbortSignal;
  log(line: string): void;
  say(said: Hello["said"], kept: string[]): Promise<Welcome>;
  places: Places;
  everyMs: number;
  over: AbortSignal;
}

/** Tells the board that the worker is there, and now and then drops the worktrees that the board has finished with. */
export async function stayPresent({ say, places, drain, log, everyMs, over }: Presence): Promise<void> {
  let sweptAt = Number.NEGATIVE_INFINITY;
  for (let cutOff = false; !over.aborted; ) {
    const sweeps = performance.now() - sweptAt > SWEEP_MS;
    try {
      const { finished } = await say(drain.aborted ? "draining" : "online", sweeps ? places.tasks() : []);
      if (cutOff) log("The board answers again.");
      if (sweeps) sweptAt = performance.now();
      cutOff = false;
      void sweep(places, finished).catch((error: unknown) => log(toProblem(error).message));
    } catch (error) {
      const { code, message } = toProblem(error);
      if (["unauthorized", "forbidden", "version-mismatch"].includes(code)) throw error;
      if (!cutOff) log(`${message} Runs go on, and their events wait.`);
      cutOff = true;
    }
    const signal = drain.aborted ? over : AbortSignal.any([over, drain]);
    await sleep(cutOff ? RETRY_MS : everyMs, undefined, { signal }).catch(ignore("the loop looks at the signal"));
  }
}

async function sweep(places: Places, finished: string[]): Promise<void> {
  for (const taskId of finished)
    await places.locked(taskId, async () => {
      // An open run's edits are in its worktree alone.
      if (!openRunOf(places, taskId)) await dropCheckout(places, taskId);
    });
}
