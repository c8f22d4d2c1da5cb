// Reading a task's pull request, and taking in what has happened there.

import { isDeepStrictEqual } from "node:util";
import type { Reference } from "../../forges/forge.ts";
import { type Lookup, locateLink, type Site } from "../../forges/locate.ts";
import { type Reading, readPullRequest } from "../../forges/reading.ts";
import { sourceOf } from "../../forges/route.ts";
import { landmarksOf, noteLandmarks } from "../../git/landmarks.ts";
import { applyWork } from "../../git/merge.ts";
import { inStore } from "../../git/objects.ts";
import { fetchBranch, peekAtBranch } from "../../git/remote.ts";
import { findCommit, isAncestor, treeOf } from "../../git/repository.ts";
import { headOf } from "../../git/worktree.ts";
import type { Actor } from "../../model/actor.ts";
import { BelayError } from "../../model/error.ts";
import type { Delivery } from "../../model/evidence.ts";
import { isOpen } from "../../model/pull-request.ts";
import { step } from "../../model/step.ts";
import { runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { findTask, getTask, type TaskRecord } from "../../store/tasks.ts";
import { recordAsRun } from "../../tasks/enqueue.ts";
import { lookupFor } from "../../tasks/forge.ts";
import { deliveriesOf, idleWorktree, redactorOf } from "../../tasks/history.ts";
import { takeInPushed } from "../restore.ts";

/** A task's pull request, and the way to it. */
export interface Opened extends Site {
  reference: Reference;
  delivery: Delivery;
  lookup: Lookup;
}

export async function requestOf(store: Store, { id, evidence: { delivery } }: TaskRecord): Promise<Opened> {
  if (!delivery?.pullRequest || !delivery.remote)
    throw new BelayError("no-pull-request", `Task ${id} has no pull request.`, "open one.", { next: step("pr", id) });
  const lookup = lookupFor(store.home);
  const { project, number, ...site } = await locateLink(delivery.pullRequest.url, lookup);
  return { ...site, reference: { project, number }, delivery, lookup };
}

/** Reads the pull request's checks, reviews and state. Only news is journaled. Undefined once the task is merged. */
export async function followPullRequest(
  store: Store,
  task: TaskRecord,
  actor: Actor,
): Promise<(Opened & Reading) | undefined> {
  const opened = await requestOf(store, task);
  const { delivery, reference } = opened;
  if (delivery.state === "merged") return undefined;
  let reading = await readPullRequest(opened, reference, delivery.pullRequest);
  const base = await baseAfterParent(store, task, opened, reading);
  if (base) {
    await opened.forge.edit(reference, { base });
    reading = await readPullRequest(opened, reference, delivery.pullRequest);
  }
  const pullRequest = redactorOf(store, task.id).data(reading.pullRequest);
  const news: Delivery = { ...delivery, pullRequest, advice: null, ...(await mergeIn(task, opened, reading)) };
  // A run of this kind would hide the one before from a rule that has yet to see it.
  const isAtWork = runsOf(store, task.id).some(
    ({ job, endedAt, awaitsRules }) => !endedAt || (awaitsRules && job.purpose !== "follow"),
  );
  const overtaken = isAtWork || !isDeepStrictEqual(getTask(store, task.id).evidence.delivery, delivery);
  if (!overtaken && !isDeepStrictEqual(news, delivery))
    await recordAsRun(store, task.id, { purpose: "follow", entry: { kind: "delivery.updated", payload: news }, actor });
  return { ...opened, ...reading, pullRequest };
}

/** Where a stacked request belongs once its parent's is merged. Work that is merged into the parent's branch then never lands. */
async function baseAfterParent(
  store: Store,
  { stack }: TaskRecord,
  { forge, lookup }: Opened,
  { request }: Reading,
): Promise<string | undefined> {
  const parent = stack?.parents.map(({ id }) => findTask(store, id)).find((task) => task?.branch === request.base);
  const url = parent?.evidence.delivery?.pullRequest?.url;
  if (!url || !isOpen(request)) return undefined;
  const { project, number } = await locateLink(url, lookup);
  const { state, base } = await forge.request({ project, number });
  return state === "merged" ? base : undefined;
}

/** Brings the request's target into the user's repository, and returns its commit. No branch of theirs moves. */
export async function fetchTarget(
  { repository, worktree }: TaskRecord,
  opened: Opened,
  branch: string,
): Promise<string> {
  const { reference, delivery, lookup } = opened;
  const source = await sourceOf(repository, { ...opened, project: reference.project }, delivery.remote ?? "", lookup);
  const tip = await fetchBranch({ ...repository, signal: lookup.signal }, source, branch);
  if (worktree) noteLandmarks(worktree, { targets: [tip] });
  return tip;
}

/** Takes in the commits that others have pushed to the task's branch. False if there are none. */
export async function pullBranch(store: Store, task: TaskRecord, actor: Actor): Promise<boolean> {
  const worktree = idleWorktree(store, task);
  const last = deliveriesOf(store, task.id).findLast(({ state }) => state === "pushed");
  if (!last?.remote)
    throw new BelayError("no-pull-request", `Task ${task.id} has not been pushed.`, "push it.", {
      next: step("pr", task.id),
    });
  const place = inStore({ ...worktree, signal: lookupFor(store.home).signal });
  const onto = await peekAtBranch(place, last.remote, last.branch);
  const head = headOf(worktree);
  if (!onto || onto === last.commit) return false;
  if (await isAncestor(place, onto, last.commit)) {
    const message = `Someone has taken commits that Belay pushed off ${last.branch}.`;
    throw new BelayError("remote-diverged", message, "rewind the task to go on without them, or push them again.", {
      next: step("show", task.id),
    });
  }
  if (await isAncestor(place, onto, head)) return false;
  // They may have merged the target into it, whose commits must not count as the task's.
  const opened =
    last.pullRequest && (await requestOf(store, { ...task, evidence: { ...task.evidence, delivery: last } }));
  if (opened) await fetchTarget(task, opened, (await opened.forge.request(opened.reference)).base);
  else if (task.target) await fetchBranch(task.repository, last.remote, task.target);
  const taken = await Promise.all(
    landmarksOf(worktree).pushed.map(async (one) => ((await isAncestor(place, one, head)) ? [one] : [])),
  );
  noteLandmarks(worktree, { pushed: [onto] });
  await takeInPushed(store, task, { onto, pushed: taken.flat().at(-1) ?? last.commit }, actor);
  return true;
}

/** What the delivery becomes if the request was merged. One that was merged before the last push has left that work out. */
async function mergeIn(task: TaskRecord, opened: Opened, { request }: Reading): Promise<Partial<Delivery>> {
  const { forge, reference, delivery } = opened;
  const { state, head, base, mergeCommit } = request;
  if (state !== "merged" || !mergeCommit) return {};
  // The tasks that wait for this one start from there.
  const tip = await fetchTarget(task, opened, base);
  const hasAll =
    head === delivery.commit ||
    (await forge.commits(reference)).includes(delivery.commit) ||
    (await holdsWork(task, delivery, mergeCommit));
  return hasAll ? { state: "merged", branch: base, commit: mergeCommit, tip } : {};
}

/** For commits that the forge has rebased. */
async function holdsWork({ worktree }: TaskRecord, delivery: Delivery, commit: string): Promise<boolean> {
  if (!worktree || !(await findCommit(worktree, commit))) return false;
  return (await applyWork(inStore(worktree), delivery, commit)).tree === (await treeOf(worktree, commit));
}
