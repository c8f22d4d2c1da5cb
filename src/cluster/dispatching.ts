import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { logged } from "../diagnostics/log.ts";
import type { Problem } from "../model/error.ts";
import { toProblem } from "../model/error.ts";
import { registerBoard } from "../store/boards.ts";
import { Temporal } from "./connection.ts";
import type { Coordinator } from "./coordinator.ts";
import { Dispatcher } from "./dispatcher.ts";

const EXAMINE_MS = { healthy: 5000, failing: 500 };

/** Dispatches for as long as this process lives. Returns once other processes can see whether Temporal is usable. */
export async function startDispatching(
  { store, settings, board, changes }: Coordinator,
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
      await temporal.examine().then(publish).catch(logged("publishing the state of Temporal"));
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
