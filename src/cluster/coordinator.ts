import type { HomeSettings } from "../config/home-settings.ts";
import type { Store } from "../store/store.ts";
import { extendPresence } from "../store/workers.ts";
import { Changes } from "./changes.ts";

/** The board's side of a cluster. */
export interface Coordinator {
  store: Store;
  settings: HomeSettings;
  /** The board's identity. */
  board: string;
  changes: Changes;
}

export function openCoordinator(store: Store, settings: HomeSettings, board: string): Coordinator {
  extendPresence(store, new Date(Date.now() + settings.cluster.lease).toISOString());
  return { store, settings, board, changes: new Changes(store) };
}
