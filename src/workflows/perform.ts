import type { Outcome } from "../model/task.ts";
import { readOnlyTurn } from "../runs/read-only.ts";
import { attempt, editAndCheck, only } from "../runs/steps.ts";
import type { Ending, Supervised } from "../runs/supervise.ts";

/** What a supervisor does for each purpose, here or on a worker. Most runs edit, so the code of the others is loaded only for them. */
export async function perform(run: Supervised): Promise<Ending> {
  const { job } = run.assignment;
  const withoutFiles = async (work: () => Promise<Outcome | undefined>): Promise<Ending> => ({
    outcome: await attempt(run, work),
    tree: null,
  });
  switch (job.purpose) {
    case "edit":
      // One that was sent before has been approved.
      if (job.outsiders && !run.assignment.turn?.manifest.resent) {
        const { requireApproval } = await import("./outsiders.ts");
        const outcome = await attempt(run, async () => void (await requireApproval(run, job.outsiders ?? [])));
        if (outcome.state !== "completed") return only(run, async () => outcome);
      }
      if (job.plan) return only(run, async () => (await import("./plan.ts")).proposePlan(run));
      return run.assignment.kind === "design" ? (await import("./design/turn.ts")).designTurn(run) : editAndCheck(run);
    case "check": {
      const ending = await editAndCheck(run);
      const { outcome, tree } = ending;
      if (!job.prove || outcome.state !== "completed" || !tree) return ending;
      return only(run, async () => (await import("./prove.ts")).prove(run, tree));
    }
    case "review":
      return only(run, async () => (await import("./review/turn.ts")).reviewTurn(run, job.tree));
    case "refine":
    case "recipe":
      return only(run, () => readOnlyTurn(run));
    case "discuss":
      return withoutFiles(() => readOnlyTurn(run));
    case "preview":
      return withoutFiles(async () => (await import("./preview/serve.ts")).servePreview(run, job.recipe));
    case "canvas":
      return withoutFiles(async () => (await import("./design/canvas.ts")).serveCanvas(run));
    case "merge":
      return only(run, async () => (await import("./delivery/merge.ts")).merge(run, job));
    case "pr":
      return only(run, async () => (await import("./delivery/publish.ts")).publish(run, job));
    default:
      throw new Error(`No supervisor does a run for ${job.purpose}`);
  }
}
