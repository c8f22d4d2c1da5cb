import { identify, isAlive, type ProcessIdentity } from "../process/table.ts";
import type { Store } from "./store.ts";

/** Says that this process serves the board on a port, for as long as it lives. */
export function registerBoard(store: Store, port: number): void {
  store.commit(() => store.run("REPLACE INTO boards (port, owner) VALUES (?, ?)", port, identify(process.pid)));
}

export function boardPorts(store: Store): number[] {
  const boards = store.all<{ port: number; owner: ProcessIdentity }>("SELECT * FROM boards");
  return boards.flatMap(({ port, owner }) => (isAlive(owner) ? port : []));
}
