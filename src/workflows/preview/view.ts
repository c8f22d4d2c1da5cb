import { currentTree } from "../../evidence/tree.ts";
import type { Preview } from "../../model/preview.ts";
import { entriesOf } from "../../store/events.ts";
import { pendingRequestIds } from "../../store/requests.ts";
import { type RunRecord, runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy, type TaskRecord } from "../../store/tasks.ts";
import { isStarting, servedBy } from "./address.ts";

const SHOWN_OUTPUT = 64 * 1024;

export async function viewPreview(store: Store, task: TaskRecord): Promise<Preview> {
  const { served, ...preview } = store.read(() => {
    const starts = ownedBy(store, task.id);
    const [latest, serving] = [starts.at(-1), starts.findLast((start) => servedBy(store, start))];
    const [run, servingRun] = [latest, serving].map((start) => start && runsOf(store, start.id)[0]);
    const error = run?.outcome?.error ?? null;
    return {
      task: task.id,
      state: latest && isStarting(store, latest) ? "starting" : error ? "failed" : serving ? "serving" : "stopped",
      url: (serving && servedBy(store, serving)) ?? null,
      error,
      steps: run ? stepsOf(store, run) : [],
      requests: starts.flatMap(({ id }) => pendingRequestIds(store, id)),
      served: servingRun?.job.purpose === "preview" && servingRun.job.tree,
    } as const;
  });
  const { worktree } = task;
  const stale = served && served !== (worktree && (await currentTree(worktree, task.id).catch(() => null)));
  return { ...preview, stale: Boolean(stale) };
}

function stepsOf(store: Store, { id, job, endedAt }: RunRecord): Preview["steps"] {
  const steps: Preview["steps"] = (job.purpose === "preview" ? job.recipe.steps : []).map(({ name }) => ({
    name,
    status: "waiting",
    output: "",
  }));
  for (const { kind, payload } of entriesOf(store, id, ["preview.step", "preview.output"])) {
    const step = steps.find(({ name }) => name === payload.name);
    if (step && kind === "preview.step") step.status = payload.status;
    if (step && kind === "preview.output") step.output = (step.output + payload.text).slice(-SHOWN_OUTPUT);
  }
  return steps.map((step) =>
    endedAt && step.status !== "succeeded" && step.status !== "failed" ? { ...step, status: "stopped" } : step,
  );
}
