import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { HomeSettings } from "../config/home-settings.ts";
import { type Problem, toProblem } from "../model/error.ts";
import { registerBoard } from "../store/boards.ts";
import type { Store } from "../store/store.ts";
import { extendPresence } from "../store/workers.ts";
import { Changes } from "./changes.ts";
import { Temporal } from "./connection.ts";
import { Dispatcher } from "./dispatcher.ts";

const EXAMINE_MS = { healthy: 5000, failing: 500 };

/** The board's side of a cluster. */
export interface Fleet {
  store: Store;
  settings: HomeSettings;
  /** The board's identity. */
  board: string;
  changes: Changes;
}

export function openFleet(store: Store, settings: HomeSettings, board: string): Fleet {
  extendPresence(store, new Date(Date.now() + settings.cluster.lease).toISOString());
  return { store, settings, board, changes: new Changes(store) };
}

/** Dispatches for as long as this process lives. Returns once other processes can see whether Temporal is usable. */
export async function startDispatching(
  { store, settings, board, changes }: Fleet,
  address: string,
  port: number,
): Promise<Problem | null> {
  let known: Problem | null | undefined;
  const publish = (problem: Problem | null): Problem | null => {
    if (!isDeepStrictEqual(problem, known)) registerBoard(store, port, { problem });
    known = problem;
    return problem;
  };
  const keepExamining = async (temporal: Temporal): Promise<never> => {
    for (;;) {
      await sleep(known ? EXAMINE_MS.failing : EXAMINE_MS.healthy);
      await temporal
        .examine()
        .then(publish)
        .catch(() => {});
    }
  };
  try {
    const temporal = new Temporal(settings, address, board);
    const problem = publish(await temporal.examine());
    void keepExamining(temporal);
    void new Dispatcher(store, temporal, board).run(changes);
    return problem;
  } catch (error) {
    // The board is of use without remote runs.
    return publish(toProblem(error));
  }
}
