import { readOnlyTurn } from "../runs/read-only.ts";
import { attempt, editAndCheck, only } from "../runs/steps.ts";
import type { Ending, Supervised } from "../runs/supervise.ts";
import type { Store } from "../store/store.ts";

/** What a supervisor does for each purpose. Most runs edit, so the code of the others is loaded only for them. */
export async function perform(store: Store, run: Supervised): Promise<Ending> {
  const { job } = run.assignment;
  const serving = async (serve: () => Promise<undefined>): Promise<Ending> => ({
    outcome: await attempt(run, serve),
    tree: null,
  });
  switch (job.purpose) {
    case "edit": {
      if (run.assignment.kind === "design") return (await import("./design/turn.ts")).designTurn(store, run);
      const ending = await editAndCheck(run);
      if (run.settings.fix > 0 && !run.signal.aborted)
        await (await import("./fix.ts")).returnFailedChecks(store, run.taskId, job, ending);
      return ending;
    }
    case "check": {
      const ending = await editAndCheck(run);
      const { outcome, tree } = ending;
      if (!job.prove || outcome.state !== "completed" || !tree) return ending;
      return only(run, async () => (await import("./prove.ts")).prove(store, run, tree));
    }
    case "review":
      return only(run, async () => (await import("./review/turn.ts")).reviewTurn(run, job.tree));
    case "refine":
    case "recipe":
      return only(run, () => readOnlyTurn(run));
    case "discuss":
      return (await import("./discourse/turn.ts")).discussionTurn(store, run, job.round);
    case "preview":
      return serving(async () => (await import("./preview/serve.ts")).servePreview(store, run, job.recipe));
    case "canvas":
      return serving(async () => (await import("./design/canvas.ts")).serveCanvas(store, run));
    case "merge":
      return only(run, async () => (await import("./delivery/merge.ts")).merge(store, run, job));
    case "pr":
      return only(run, async () => (await import("./delivery/publish.ts")).publish(store, run, job));
    default:
      throw new Error(`No supervisor does a run for ${job.purpose}`);
  }
}
