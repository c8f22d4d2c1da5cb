import { withCheckedOptions } from "./library/inputs.ts";
import { openLibrary } from "./library/library.ts";
import type { Belay } from "./model/belay.ts";

export type { Belay } from "./model/belay.ts";
export { BelayError } from "./model/error.ts";
export type { Event } from "./model/event.ts";
export type { RunOptions } from "./model/options.ts";
export type { Decision, Request } from "./model/request.ts";
export type { Task } from "./model/task.ts";

/** Opens Belay's state, and creates it if need be. The default is `$BELAY_HOME`, or else `~/.belay`. */
export async function openHome(path?: string): Promise<Belay> {
  const { run, start, send, retry, fork, check, review, race, stop, wait, remove, ...rest } = await openLibrary(path);
  const { accept, merge, pr, receipt, task, tasks, events, diff, inbox, request, decide, close } = rest;
  return withCheckedOptions({
    ...{ run, start, send, retry, fork, check, review, race, stop, wait, remove },
    ...{ accept, merge, pr, receipt, task, tasks, events, diff, inbox, request, decide, close },
  });
}
