import { ignore } from "../../diagnostics/log.ts";
import { currentTree } from "../../evidence/tree.ts";
import type { Preview, StepReport } from "../../model/preview.ts";
import { isConfined } from "../../model/sandbox.ts";
import { entriesOf, latestEntries } from "../../store/events.ts";
import { pendingRequestIds } from "../../store/requests.ts";
import { type RunRecord, runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { ownedBy, type TaskRecord } from "../../store/tasks.ts";
import { isStarting, servedBy } from "./address.ts";

const SHOWN_OUTPUT = 64 * 1024;
const READ_PIECES = 500;

export async function viewPreview(store: Store, task: TaskRecord): Promise<Preview> {
  const { served, ...preview } = store.read(() => {
    const starts = ownedBy(store, task.id);
    const [starting, serving] = [isStarting, servedBy].map((test) => starts.findLast((start) => test(store, start)));
    const [startingRun, servingRun] = [starting, serving].map((start) => start && runsOf(store, start.id)[0]);
    const lastEnded = starts
      .flatMap(({ id }) => runsOf(store, id))
      .sort((a, b) => (a.endedAt ?? "").localeCompare(b.endedAt ?? ""))
      .at(-1);
    const failedRestart = lastEnded?.taskId === starts.at(-1)?.id && lastEnded?.outcome?.error;
    const run = startingRun ?? (failedRestart ? lastEnded : (servingRun ?? lastEnded));
    const error = run?.outcome?.error ?? null;
    return {
      taskId: task.id,
      state: starting ? "starting" : error ? "failed" : serving ? "serving" : "stopped",
      url: (serving && servedBy(store, serving)) ?? null,
      error,
      confined: isConfined(task.settings.sandbox),
      steps: run ? stepsOf(store, run) : [],
      earlierSteps: servingRun && servingRun !== run ? stepsOf(store, servingRun) : [],
      requests: starts.flatMap(({ id }) => pendingRequestIds(store, id)),
      served: servingRun?.job.purpose === "preview" && servingRun.job.tree,
    } as const;
  });
  const { worktree } = task;
  const stale =
    served &&
    served !==
      (worktree && (await currentTree(worktree, task.id).catch(ignore("files that cannot be read count as changed"))));
  return { ...preview, stale: Boolean(stale) };
}

function stepsOf(store: Store, { id, job, endedAt }: RunRecord): StepReport[] {
  const steps: StepReport[] = (job.purpose === "preview" ? job.recipe.steps : []).map(({ name }) => ({
    name,
    status: "waiting",
    output: "",
  }));
  for (const { kind, payload } of [
    ...entriesOf(store, id, ["preview.step"]),
    ...latestEntries(store, id, "preview.output", READ_PIECES),
  ]) {
    const step = steps.find(({ name }) => name === payload.name);
    if (step && kind === "preview.step") step.status = payload.status;
    if (step && kind === "preview.output") step.output = (step.output + payload.text).slice(-SHOWN_OUTPUT);
  }
  return steps.map((step) =>
    endedAt && step.status !== "succeeded" && step.status !== "failed" ? { ...step, status: "stopped" } : step,
  );
}
