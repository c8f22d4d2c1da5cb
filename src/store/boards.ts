import type { Problem } from "../model/error.ts";
import { identify, isAlive, type ProcessIdentity } from "../process/table.ts";
import type { Store } from "./store.ts";

export interface BoardRecord {
  port: number;
  owner: ProcessIdentity;
  /** A board has a port for its local pages, and may have one for each of the others. */
  serves: "pages" | "workers" | "devices";
  /** How its link to Temporal stands. Null if it has none. */
  temporal: { problem: Problem | null } | null;
}

/** Says that this process serves the board on a port, for as long as it lives. */
export function registerBoard(store: Store, port: number, temporal: BoardRecord["temporal"] = null): void {
  const sql = "REPLACE INTO boards (port, owner, temporal) VALUES (?, ?, ?)";
  store.commit(() => store.run(sql, port, identify(process.pid), temporal));
}

/** Says that this process also listens on another port, which no sandbox may reach either. */
export function registerListener(store: Store, port: number, serves: "workers" | "devices"): void {
  const sql = "REPLACE INTO boards (port, owner, serves) VALUES (?, ?, ?)";
  store.commit(() => store.run(sql, port, identify(process.pid), serves));
}

export function portServing(store: Store, serves: BoardRecord["serves"]): number | undefined {
  return liveBoards(store).find((board) => board.serves === serves)?.port;
}

export function liveBoards(store: Store): BoardRecord[] {
  return store.all<BoardRecord>("SELECT * FROM boards").filter(({ owner }) => isAlive(owner));
}

export function boardPorts(store: Store): number[] {
  return liveBoards(store).map(({ port }) => port);
}
