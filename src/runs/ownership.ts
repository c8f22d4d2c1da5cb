import { isAlive } from "../process/table.ts";
import type { LiveRun } from "../store/runs.ts";
import type { Claim } from "./queue.ts";

/** Runs that this process could neither hand on nor end. Recovery waits for an owner to exit, and a board does not. */
const dropped = new Set<string>();

const keyOf = ({ id, generation }: Claim): string => `${id} ${generation}`;

/** For a step that ends a claimed run or hands it on. If the step fails, the run is recovered like one whose owner has died. */
export function answerFor<T>(claim: Claim, step: () => Promise<T>): Promise<T> {
  return step().catch((error: unknown) => {
    dropped.add(keyOf(claim));
    throw error;
  });
}

/** A worker's run is never one. It is judged by its lease, which the board follows. */
export function isOrphan(run: LiveRun): boolean {
  return !run.worker && (!run.owner || !isAlive(run.owner) || dropped.has(keyOf(run)));
}
