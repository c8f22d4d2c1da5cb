import { basename, extname } from "node:path";
import { type BatchFile, MAX_TASKS, parseBatchFile } from "../../config/batch-file.ts";
import type { Caller } from "../../model/actor.ts";
import { BelayError, reworded } from "../../model/error.ts";
import { newId } from "../../model/id.ts";
import type { BatchOptions } from "../../model/options.ts";
import { agentOf } from "../../model/options.ts";
import { warnOfIdleBudget } from "../../runs/budget.ts";
import { variablesNow } from "../../runs/variables.ts";
import { redactorFor } from "../../runtimes/environment.ts";
import { profileOf } from "../../runtimes/registry.ts";
import { type BatchRecord, getBatch, type Member, membersOf, touchBatch, updateBatch } from "../../store/batches.ts";
import type { Store } from "../../store/store.ts";
import { getTask, insertTask } from "../../store/tasks.ts";
import { startEach } from "../../tasks/enqueue.ts";
import { mergeOf } from "../../tasks/history.ts";
import { requireStillWaiting } from "../../tasks/parents.ts";
import { runtimeFor } from "../../tasks/runtime-of.ts";
import { type PlannedTask, planTask, type TaskOptions } from "../../tasks/start.ts";

/** The key of the file that a refusal is about, by its code. */
const KEYS: Record<string, string> = { "no-checks": "deliver", "no-target": "deliver", "no-remote": "deliver" };

interface Planned extends PlannedTask {
  member: Omit<Member, "batch">;
}

/** All tasks are planned before any is stored, so a refusal leaves nothing. Returns the batch's id. */
export async function startBatch(store: Store, options: BatchOptions & Caller): Promise<string> {
  const { text, file = "batch.yaml", add } = options;
  const existing = add === undefined ? undefined : getBatch(store, add);
  const earlier = existing ? membersOf(store, existing.id) : [];
  const { data, lineOf } = parseBatchFile(file, text, earlier);
  if (earlier.length + data.tasks.length > MAX_TASKS)
    throw new BelayError("usage", `A batch may have at most ${MAX_TASKS} tasks.`, "start another.");
  if (existing && (data.budget.cost ?? data.budget.tokens))
    throw new BelayError(
      "usage",
      `${file}:${lineOf(["budget"])}: the batch has its budget already.`,
      "take that out. Resuming a batch can raise it.",
    );
  const variables = variablesNow(store);
  if (existing && !existing.endedAt && existing.variables.mark !== variables.mark)
    throw new BelayError(
      "usage",
      "The batch runs with other variables than this shell has.",
      "add from its own shell, or first resume it from this one.",
    );
  const id = existing?.id ?? newId(6);
  const place = existing
    ? { cwd: existing.repository, base: existing.target ?? undefined, remote: existing.remote === 1 }
    : { cwd: options.cwd, base: options.base, remote: options.remote };
  const common = { ...place, batch: id, sandbox: options.sandbox, actor: options.actor, signal: options.signal };
  const planned: Planned[] = [];
  for (const [at, entry] of data.tasks.entries()) {
    options.signal?.throwIfAborted();
    const refuse = (error: unknown): never => {
      if (!(error instanceof BelayError)) throw error;
      const key = keyAtFault(error, { ...data, ...entry });
      const line = lineOf(key && !(key in entry) && key in data ? [key] : ["tasks", at, key ?? "id"]);
      throw reworded(error, `${file}:${line}: ${error.message}`);
    };
    planned.push(await planMember(store, data, entry, earlier, common).catch(refuse));
  }
  const taskOf = new Map(planned.map(({ member, task }) => [member.id, task.id]));
  const [{ task: first }] = planned as [Planned];
  const budget = { tokens: data.budget.tokens ?? null, cost: data.budget.cost ?? null };
  const batch: BatchRecord = {
    id,
    title: redactorFor().text(data.title ?? basename(file, extname(file))),
    repository: first.repository.path,
    target: first.target,
    remote: first.remote ? 1 : 0,
    budget,
    variables,
    stopped: null,
    changes: 0,
    startedAt: new Date().toISOString(),
    endedAt: null,
  };
  await startEach(store, () => {
    if (!existing) store.insert("batches", batch);
    else if (membersOf(store, id).length !== earlier.length)
      throw new BelayError("task-busy", "Someone has just added to the batch.", "run this again.");
    for (const { task } of planned) requireStillWaiting(store, task.after);
    for (const { task, member } of planned) {
      const after = [...task.after, ...member.after.flatMap((parent) => taskOf.get(parent) ?? [])];
      insertTask(store, {
        ...task,
        after,
        warnings: [...task.warnings, ...warnOfIdleBudget(budget, profileOf(task.runtime))],
      });
      store.insert("members", { ...member, batch: id });
    }
    if (existing?.endedAt) updateBatch(store, id, { variables });
    touchBatch(store, id);
    return planned.map(({ turn }) => turn);
  });
  return id;
}

/** A task's own keys win over the file's, except that its checks are added. The file's budget is for the whole batch. */
async function planMember(
  store: Store,
  file: BatchFile,
  entry: BatchFile["tasks"][number],
  earlier: Member[],
  common: TaskOptions,
): Promise<Planned> {
  const { id, prompt, issue, runtime, review, fallback, fix, deliver = "none" } = { ...file, ...entry };
  // A model means something only to the runtime that it was chosen for.
  const { model, effort } = entry.runtime && entry.runtime !== file.runtime ? entry : { ...file, ...entry };
  const after = [...new Set(entry.after)];
  const planned = await planTask(store, {
    ...common,
    ...(runtime ? agentOf(runtime, model) : { model }),
    prompt,
    issue,
    effort,
    fix,
    review: unlessNone(review),
    deliver: deliver === "none" ? undefined : deliver,
    checks: [...file.checks, ...entry.checks],
    maxTokens: entry.budget.tokens,
    maxCost: entry.budget.cost,
    after: earlier.flatMap((member) =>
      after.includes(member.id) && member.taskId && !isPassedOver(store, member) ? member.taskId : [],
    ),
  });
  const successor = unlessNone(fallback);
  if (successor)
    await runtimeFor(store, planned.task, "create", common.signal, { runtime: agentOf(successor).runtime });
  return {
    ...planned,
    member: { id, taskId: planned.task.id, after, deliver, fallback: successor ?? null, landed: null },
  };
}

/** It counts as landed, and has no merge to wait for. */
function isPassedOver(store: Store, { landed, taskId }: Member): boolean {
  return landed !== null && !mergeOf(getTask(store, taskId ?? ""));
}

function unlessNone(runtime: string | undefined): string | undefined {
  return runtime?.toLowerCase() === "none" ? undefined : runtime;
}

function keyAtFault(
  { code, message }: BelayError,
  keys: Pick<BatchFile, "runtime" | "review" | "fallback">,
): string | undefined {
  if (!/runtime|read-only/.test(code)) return KEYS[code];
  const isNamed = (runtime = ""): boolean =>
    [`"${agentOf(runtime).runtime}"`, profileOf(agentOf(runtime).runtime ?? "").label].some(
      (name) => runtime && message.includes(name),
    );
  return (["runtime", "review", "fallback"] as const).find((key) => isNamed(keys[key])) ?? "runtime";
}
