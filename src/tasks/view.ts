import { currentTree, describeChanges, withoutSetup } from "../evidence/tree.ts";
import { patch } from "../git/diff.ts";
import { toProblem } from "../model/error.ts";
import type { Phase, Run, RunState, Task, Usage } from "../model/task.ts";
import { redactorFor } from "../runtimes/environment.ts";
import type { Redactor } from "../secrets/redactor.ts";
import { checksOf } from "../store/checks.ts";
import { readPayloads, readReply } from "../store/events.ts";
import { pendingRequestIds } from "../store/requests.ts";
import { type RunRecord, runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { editingRuns } from "./history.ts";

type Observed = Pick<Task, "tree" | "changes" | "setupChanges" | "lines" | "warnings">;

/** A task as people and scripts see it. Its tree is read from the worktree now, so staleness is never out of date. */
export async function viewTask(store: Store, task: TaskRecord, { withReply }: { withReply: boolean }): Promise<Task> {
  const { latest, unsent, run, usage, checks } = store.read(() => {
    const runs = runsOf(store, task.id);
    const { latest, unsent } = editingRuns(runs);
    const shown = latest ?? unsent.find(({ endedAt }) => endedAt === null);
    const run = shown ? viewRun(store, shown, withReply) : null;
    return {
      latest,
      unsent,
      run,
      usage: runs.reduce(addUsage, { tokens: null, cost: null }),
      checks: checksOf(store, task.id),
    };
  });
  const observed = redactorOf(latest).data(await observe(task));
  return {
    id: task.id,
    title: task.title,
    runtime: task.runtime,
    repository: task.repository.path,
    branch: task.worktree && task.branch,
    worktree: task.worktree?.path ?? null,
    phase: phaseOf(run, observed),
    run,
    usage,
    unsent: unsent.map(({ prompt }) => prompt ?? ""),
    ...observed,
    checks: checks.map(({ name, status, tree }) => ({ name, status, stale: tree !== observed.tree })),
    review: null,
  };
}

/** The task's changes as a unified diff against its base, without what only setup changed. */
export async function viewPatch(store: Store, task: TaskRecord): Promise<{ patch: Uint8Array; redacted: boolean }> {
  const { worktree, setupTree, id } = task;
  if (!worktree) return { patch: new Uint8Array(), redacted: false };
  const exact = await patch(
    worktree,
    worktree.base,
    await withoutSetup(worktree, setupTree, await currentTree(worktree, id)),
  );
  const redactor = redactorOf(editingRuns(runsOf(store, id)).latest);
  const text = exact.toString();
  // Only a diff that holds a secret is decoded, so that any other keeps its bytes and still applies.
  return redactor.finds(text)
    ? { patch: Buffer.from(redactor.text(text)), redacted: true }
    : { patch: exact, redacted: false };
}

function addUsage(sum: Usage, { tokens, cost }: Usage): Usage {
  const { input = 0, output = 0 } = sum.tokens ?? {};
  return {
    tokens: tokens ? { input: input + tokens.input, output: output + tokens.output } : sum.tokens,
    cost: cost ? { ...cost, amount: (sum.cost?.amount ?? 0) + cost.amount } : sum.cost,
  };
}

function redactorOf(run: RunRecord | undefined): Redactor {
  return redactorFor(run?.manifest?.launcher.environment);
}

async function observe({ id, worktree, setupTree, warnings }: TaskRecord): Promise<Observed> {
  const unknown = { tree: null, changes: [], setupChanges: [], lines: { added: 0, removed: 0 } };
  if (!worktree) return { ...unknown, warnings };
  try {
    const tree = await currentTree(worktree, id);
    return { tree, ...(await describeChanges(worktree, setupTree, tree)), warnings };
  } catch (error) {
    return { ...unknown, warnings: [...warnings, toProblem(error).message] };
  }
}

function viewRun(store: Store, run: RunRecord, withReply: boolean): Run {
  const outcome = run.endedAt ? run.outcome : null;
  return {
    id: run.id,
    state: outcome?.state ?? liveState(store, run),
    stopReason: outcome?.stopReason ?? null,
    error: outcome?.error ?? null,
    confined: run.manifest?.confined === true && outcome?.error?.code !== "sandbox-failed",
    network: run.manifest?.sandbox?.policy.network ?? null,
    supervisorPid: run.supervisorPid,
    startedAt: run.startedAt,
    endedAt: run.endedAt,
    tokens: run.tokens,
    cost: run.cost,
    ...(withReply && { reply: readReply(store, run.id), blocked: readPayloads(store, run.id, "sandbox.blocked") }),
  };
}

function liveState(store: Store, run: RunRecord): RunState {
  if (run.startedAt === null) return "queued";
  if (run.stopRequested) return "stopping";
  if (pendingRequestIds(store, run.taskId).length > 0) return "awaiting-input";
  return run.promptSent ? "running" : "starting";
}

/** A run that completed and changed nothing leaves nothing to review. */
function phaseOf(run: Run | null, { changes }: Observed): Phase {
  if (!run) return "backlog";
  return run.state === "completed" && changes.length > 0 ? "review" : "in-progress";
}
