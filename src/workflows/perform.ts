import { readOnlyTurn } from "../runs/read-only.ts";
import { editAndCheck, only } from "../runs/steps.ts";
import type { Ending, Supervised } from "../runs/supervise.ts";
import type { Store } from "../store/store.ts";

/** What a supervisor does for each purpose. Most runs edit, so the code of the others is loaded only for them. */
export async function perform(store: Store, run: Supervised): Promise<Ending> {
  const { job } = run.assignment;
  switch (job.purpose) {
    case "edit": {
      const ending = await editAndCheck(run);
      if (job.fix < run.settings.fix && !run.signal.aborted)
        await (await import("./fix.ts")).returnFailedChecks(store, run.taskId, ending, job.fix + 1);
      return ending;
    }
    case "check": {
      const ending = await editAndCheck(run);
      const { outcome, tree } = ending;
      if (!job.prove || outcome.state !== "completed" || !tree) return ending;
      return only(run, async () => (await import("./prove.ts")).prove(store, run, tree));
    }
    case "review":
      return only(run, async () => (await import("./review/turn.ts")).reviewTurn(store, run, job.tree));
    case "refine":
      return only(run, () => readOnlyTurn(run));
    case "merge":
      return only(run, async () => (await import("./delivery/merge.ts")).merge(store, run, job));
    case "pr":
      return only(run, async () => (await import("./delivery/publish.ts")).publish(store, run, job));
    default:
      throw new Error(`No supervisor does a run for ${job.purpose}`);
  }
}
