import { currentTree, currentWork } from "../../evidence/tree.ts";
import { requireIdentity } from "../../git/commit.ts";
import { findBase, historyOf } from "../../git/history.ts";
import { remoteFor } from "../../git/remote.ts";
import { isAncestor, treeOf } from "../../git/repository.ts";
import type { Caller } from "../../model/actor.ts";
import { BelayError } from "../../model/error.ts";
import type { Entry } from "../../model/event.ts";
import type { Delivery } from "../../model/evidence.ts";
import type { DeliveryJob } from "../../model/job.ts";
import type { DeliveryOptions, PullRequestOptions } from "../../model/options.ts";
import { isOpen } from "../../model/pull-request.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { findTask, listTasks } from "../../store/tasks.ts";
import type { RunPlan } from "../../tasks/enqueue.ts";
import { planOnlyJob, recordAsRun } from "../../tasks/enqueue.ts";
import { deliveriesOf, idleWorktree, redactorOf, worktreeOf } from "../../tasks/history.ts";
import { requireUsableTitle } from "../../tasks/prompt.ts";
import { mergeIn, targetOf, tipOf } from "../base.ts";
import { passOver } from "../batch/pass-over.ts";
import { passGate } from "./gate.ts";
import { planMerge } from "./group.ts";
import { outlookOf } from "./outlook.ts";

// Whatever can refuse a delivery is asked here, before its run starts and anything changes.

export async function acceptTask(store: Store, task: TaskRecord, options: DeliveryOptions & Caller): Promise<void> {
  const worktree = idleWorktree(store, task);
  if (task.batch && task.course?.halt?.code === "no-changes") {
    const { tree, baseCommit } = await currentWork(worktree, task.id);
    if (tree === (await treeOf(worktree, baseCommit))) return store.commit(() => passOver(store, task, baseCommit));
  }
  const passed = await passGate(store, task, worktree, { ...options, action: "accept" });
  const entry: Entry = { kind: "task.accepted", payload: { ...passed, explicit: true } };
  await recordAsRun(store, task.id, { purpose: "accept", entry, actor: options.actor });
}

/** `ahead` are the tasks that are queued with it, before it. Only the queue can tell whether it conflicts with them. */
export async function planMergeRun(
  store: Store,
  task: TaskRecord,
  options: DeliveryOptions & Caller & { ahead?: string[] },
): Promise<RunPlan> {
  const worktree = idleWorktree(store, task);
  const { delivery } = task.evidence;
  if (
    delivery?.state === "merging" &&
    (await isAncestor(task.repository, delivery.commit, `refs/heads/${delivery.branch}`))
  ) {
    const entry: Entry = { kind: "delivery.updated", payload: { ...delivery, state: "merged" } };
    await recordAsRun(store, task.id, { purpose: "follow", entry, actor: options.actor });
    return () => [];
  }
  const merged = await standingMerge(store, task, options);
  if (merged && merged.tree === (await currentTree(worktree, task.id))) throw alreadyMerged(task);
  const job = await planDelivery(store, task, "merge", options);
  const owner = listTasks(store).find((other) => other.worktree && other.branch === job.into);
  if (owner)
    throw new BelayError("no-target", `${job.into} is the branch of task ${owner.id}.`, "name another.", {
      option: "into",
    });
  const deliveries = deliveriesOf(store, task.id);
  const work = { worktree, tree: job.tree, history: await historyOf(worktree) };
  const tip = await tipOf(task.repository, job.into);
  if (!options.ahead) await planMerge({ taskId: task.id, deliveries }, work, { branch: job.into, tip });
  return planOnlyJob(store, task.id, { ...job, purpose: "merge", remote: null }, options.actor);
}

export async function planPush(store: Store, task: TaskRecord, options: PullRequestOptions & Caller): Promise<RunPlan> {
  const { title, ready, project, actor } = options;
  if (await standingMerge(store, task, options)) throw alreadyMerged(task);
  const job = await planDelivery(store, task, "pr", options);
  const remote = await remoteFor(task.repository, job.into);
  const [parent, ...others] = task.stack?.parents.map(({ id }) => findTask(store, id)) ?? [];
  const { pullRequest } = parent?.evidence.delivery ?? {};
  const stacked =
    parent?.branch && pullRequest && others.length === 0 && !options.into
      ? { branch: parent.branch, isOpen: isOpen(pullRequest) }
      : undefined;
  const retitle = title !== undefined || undefined;
  return planOnlyJob(store, task.id, { ...job, purpose: "pr", remote, retitle, ready, project, stacked }, actor);
}

/** Refuses words of a person's that a forge or a commit must not get. */
export function requireUsableWords(store: Store, id: string, { message, title, body }: DeliveryOptions): void {
  if (message?.trim() === "")
    throw new BelayError("usage", "The commit message is empty.", "write one, or leave it out.", { option: "message" });
  for (const [what, text] of Object.entries({ "commit message": message, summary: body }))
    if (text && redactorOf(store, id).finds(text))
      throw new BelayError("secret-in-command", `The ${what} holds a secret.`, "take it out.");
  if (title) requireUsableTitle(title, redactorOf(store, id));
}

async function planDelivery(
  store: Store,
  task: TaskRecord,
  action: "merge" | "pr",
  {
    force,
    tree: shown,
    into,
    message,
    title,
    body,
    verify = true,
    squash = false,
    ahead,
    actor,
  }: DeliveryOptions & Caller & { ahead?: string[] },
): Promise<Omit<DeliveryJob, "purpose" | "remote">> {
  requireUsableWords(store, task.id, { message, title, body });
  const { tree, forced } = await passGate(store, task, worktreeOf(store, task), {
    force,
    tree: shown,
    squash,
    action,
    ahead,
    actor,
  });
  await requireIdentity(task.repository);
  const branch = targetOf(task, into, "into");
  const outlook = message ? undefined : await outlookOf(store, task, branch, squash);
  return {
    tree,
    verify,
    squash,
    forced: force ? forced : null,
    into: branch,
    body,
    title: title ?? outlook?.title,
    message: `${(outlook?.message ?? message ?? "").trim()}\n`,
  };
}

async function standingMerge(store: Store, task: TaskRecord, { into }: DeliveryOptions): Promise<Delivery | undefined> {
  const { delivery } = task.evidence;
  if (delivery?.remote && delivery.state === "merged") return delivery;
  return mergeIn(
    task.repository,
    deliveriesOf(store, task.id),
    await findBase(worktreeOf(store, task)),
    `refs/heads/${into ?? task.target}`,
  );
}

function alreadyMerged({ id }: TaskRecord): BelayError {
  return new BelayError("already-merged", `Task ${id} is merged already.`, "start a new task for more work.");
}
