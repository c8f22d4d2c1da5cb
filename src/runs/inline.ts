import type { Entry } from "../model/event.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { Store } from "../store/store.ts";
import { record } from "./apply-entry.ts";
import { startWaiting } from "./dispatch.ts";
import { COMPLETED, outcomeOfError } from "./outcome.ts";
import { answerFor } from "./ownership.ts";
import { type Claim, settleRun } from "./queue.ts";
import { checkpointNow } from "./workspace.ts";

/** Does a run that takes moments in this very process. As a run it has the task to itself, a journal, and recovery. */
export async function runInline<T>(
  store: Store,
  claim: Claim,
  step: (journal: (entry: Entry) => void) => Promise<T>,
): Promise<T> {
  let outcome = COMPLETED;
  const redactor = redactorFor();
  try {
    return await step((entry) => store.commit(() => record(store, claim, [redactor.data(entry)])));
  } catch (error) {
    outcome = redactor.data(outcomeOfError(error, false));
    throw error;
  } finally {
    await answerFor(claim, async () => {
      const checkpoint = await checkpointNow(store, claim.taskId);
      await startWaiting(store, () => {
        settleRun(store, claim, outcome, checkpoint);
        return claim.taskId;
      });
    });
  }
}
