import { dispatch } from "../../runs/dispatch.ts";
import { claimNext } from "../../runs/queue.ts";
import type { Store } from "../../store/store.ts";
import { insertTask } from "../../store/tasks.ts";
import type { PlannedTask } from "../../tasks/start.ts";
import { enqueueTurn } from "../../tasks/turns.ts";

/** Starts all of the speakers, or none if `admit` says no. That is called in the transaction that stores them. */
export async function seat(store: Store, speakers: PlannedTask[], admit: () => boolean): Promise<void> {
  const claims = store.commit(() =>
    (admit() ? speakers : []).map(({ task, turn }) => {
      insertTask(store, task);
      enqueueTurn(store, turn);
      return claimNext(store, task.id);
    }),
  );
  // A failure belongs to its own speaker, and is stored there.
  await Promise.allSettled(claims.map((claim) => dispatch(store, claim)));
}
