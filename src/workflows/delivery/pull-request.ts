// What a person can ask of a task's pull request.

import type { Reading } from "../../forges/reading.ts";
import { userOf } from "../../forges/reading.ts";
import { remoteFor } from "../../git/remote.ts";
import type { Caller } from "../../model/actor.ts";
import { newCourse } from "../../model/course-record.ts";
import { BelayError, errorCode } from "../../model/error.ts";
import type { Entry } from "../../model/event.ts";
import { describeConcern } from "../../model/evidence.ts";
import type { PullRequestOptions } from "../../model/options.ts";
import { isOpen } from "../../model/pull-request.ts";
import { step } from "../../model/step.ts";
import type { Task } from "../../model/task.ts";
import { isUpdatedSincePush } from "../../model/task.ts";
import type { Store } from "../../store/store.ts";
import { getTask, type TaskRecord } from "../../store/tasks.ts";
import { renameBranch } from "../../tasks/branch.ts";
import { lookSoon, setCourse } from "../../tasks/course.ts";
import { recordAsRun, startRuns } from "../../tasks/enqueue.ts";
import { lookupFor } from "../../tasks/forge.ts";
import { idleWorktree, worktreeOf } from "../../tasks/history.ts";
import { viewTask } from "../../tasks/view.ts";
import { targetOf } from "../base.ts";
import type { Opened } from "./follow.ts";
import { followPullRequest, requestOf } from "./follow.ts";
import { passGate } from "./gate.ts";
import { renew, routeOf } from "./request.ts";
import { planPush, requireUsableWords } from "./start.ts";

const USUAL_ROUNDS = 5;

type Options = PullRequestOptions & Caller;

/** For work that is pushed already and has its pull request, this renews that, and looks at it again. */
export async function startPullRequest(store: Store, { id }: TaskRecord, options: Options): Promise<void> {
  if (options.fix !== undefined && !options.follow)
    throw new BelayError("usage", "Only a pull request that is followed has rounds.", "follow it.", {
      option: "follow",
    });
  idleWorktree(store, getTask(store, id));
  if (options.branch) await renameBranch(store, getTask(store, id), options.branch, options.actor);
  const task = getTask(store, id);
  const view = await viewTask(store, task, "whole");
  if (isUpToDate(view)) return revisit(store, task, view, options);
  if (options.merge)
    throw new BelayError("no-pull-request", `No pull request has task ${id} as it is now.`, "push it first.", {
      next: step("pr", id),
    });
  const plan = await planPush(store, task, options);
  // A plain push does without the forge. These would silently do half of what was asked.
  if (options.follow || options.ready) {
    const into = targetOf(task, options.into, "into");
    const wish = { ...options, into, remote: await remoteFor(task.repository, into) };
    await userOf((await routeOf(task.repository, wish, task.evidence.delivery, lookupFor(store.home))).forge);
  }
  await startRuns(store, () => {
    steer(store, view, options);
    return plan();
  });
}

function isUpToDate(task: Task): boolean {
  const { delivery, baseCommit } = task;
  if (!delivery?.pullRequest || delivery.stale || delivery.state === "pushing") return false;
  const hasMoved = delivery.baseCommit !== baseCommit || isUpdatedSincePush(task);
  return delivery.state === "merged" || (delivery.pullRequest.state !== "closed" && !hasMoved);
}

async function revisit(store: Store, task: TaskRecord, view: Task, options: Options): Promise<void> {
  requireUsableWords(store, task.id, options);
  if (view.delivery?.state === "merged") return;
  const opened = await requestOf(store, task);
  if (options.merge) await acceptForMerge(store, task, options);
  await renew(opened, opened.reference, await viewTask(store, task, "whole"), options);
  const now = await followPullRequest(store, getTask(store, task.id), options.actor);
  if (!now || now.request.state === "merged") return;
  if (options.merge) return mergeOnForge(store, task, now, options);
  if (isOpen(now.request))
    store.commit(() => {
      steer(store, view, options);
      lookSoon(store, task.id, options.follow);
    });
}

/** The gate stands before a merge on the forge too, and what is forced past it is recorded. */
async function acceptForMerge(store: Store, task: TaskRecord, options: Options): Promise<void> {
  const passed = await passGate(store, task, worktreeOf(store, task), { ...options, action: "pr" });
  if (passed.forced.length === 0) return;
  const entry: Entry = { kind: "task.accepted", payload: { ...passed, explicit: false } };
  await recordAsRun(store, task.id, { purpose: "follow", entry, actor: options.actor });
}

async function mergeOnForge(store: Store, task: TaskRecord, now: Opened & Reading, options: Options): Promise<void> {
  if (now.request.state === "closed")
    throw new BelayError("no-pull-request", "The pull request has been closed.", "open another.", {
      next: step("pr", task.id),
    });
  if (now.request.state === "draft")
    throw new BelayError("forge-refused", "The pull request is a draft.", "mark it as ready.", { option: "ready" });
  if (now.request.head !== now.delivery.commit)
    throw new BelayError(
      "remote-diverged",
      "The pull request is at another commit than Belay pushed.",
      "take that in.",
      {
        next: step("update", task.id, { pull: true }),
      },
    );
  const failure = await now.forge
    .merge(now.reference, { head: now.delivery.commit, squash: options.squash ?? false })
    .then(
      () => undefined,
      (error: unknown) => (errorCode(error) === "forge-down" ? error : Promise.reject(error)),
    );
  // A merge whose reply was lost may have happened.
  const after = await followPullRequest(store, getTask(store, task.id), options.actor);
  if (failure && after?.request.state !== "merged") throw failure;
}

/** A pull request takes the place of a merge that Belay would have made by itself. Call it inside a transaction. */
function steer(store: Store, { id, concerns = [], review }: Task, options: Options): void {
  const { follow, fix, title, body, message, ready, project } = options;
  const { course } = getTask(store, id);
  if (!follow && !course) return;
  const earlier = course ?? newCourse({});
  const { into = earlier.how.into, squash = earlier.how.squash, verify = earlier.how.verify } = options;
  setCourse(store, id, {
    ...earlier,
    deliver: earlier.deliver === "none" && !follow ? "none" : "pr",
    how: { into, squash, verify },
    opening: { title, body, message, ready, project },
    seenConcerns: concerns.map(describeConcern),
    // The gate refuses a review that is stale, so each fix gets another.
    ...(follow && { follow, review: earlier.review ?? review?.runtime ?? null, rounds: fix ?? USUAL_ROUNDS }),
  });
}
