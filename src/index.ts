import { libraryOn } from "./library/library.ts";
import type { Belay } from "./model/belay.ts";
import { defaultHome } from "./store/home.ts";
import { Store } from "./store/store.ts";

export type { Belay } from "./model/belay.ts";
export { BelayError } from "./model/error.ts";
export type { Event } from "./model/event.ts";
export type { LaunchManifest } from "./model/manifest.ts";
export type { RunOptions } from "./model/options.ts";
export type { Decision, Request } from "./model/request.ts";
export type { Task } from "./model/task.ts";

/** Opens Belay's state, and creates it if need be. The default is `$BELAY_HOME`, or else `~/.belay`. */
export async function openHome(path: string = defaultHome()): Promise<Belay> {
  return libraryOn(await Store.open(path));
}
