import type { Problem } from "../model/error.ts";
import { identify, isAlive, type ProcessIdentity } from "../process/table.ts";
import type { Store } from "./store.ts";

export interface BoardRecord {
  port: number;
  owner: ProcessIdentity;
  /** How its link to Temporal stands. Null if it has none. */
  temporal: { problem: Problem | null } | null;
}

/** Says that this process serves the board on a port, for as long as it lives. */
export function registerBoard(store: Store, port: number, temporal: BoardRecord["temporal"] = null): void {
  const sql = "REPLACE INTO boards (port, owner, temporal) VALUES (?, ?, ?)";
  store.commit(() => store.run(sql, port, identify(process.pid), temporal));
}

export function liveBoards(store: Store): BoardRecord[] {
  return store.all<BoardRecord>("SELECT * FROM boards").filter(({ owner }) => isAlive(owner));
}

export function boardPorts(store: Store): number[] {
  return liveBoards(store).map(({ port }) => port);
}
