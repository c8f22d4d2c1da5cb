import { readHomeSettings } from "../../config/home-settings.ts";
import { notifyOfClosing, notifyOfHalt } from "../../runs/notify.ts";
import { isIdle, runsOf } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import type { TaskRecord } from "../../store/tasks.ts";
import { getTask } from "../../store/tasks.ts";
import { deleteWait, findWait, putWait, type Wait } from "../../store/waits.ts";
import { lookSoon } from "../../tasks/course.ts";
import { startRuns } from "../../tasks/enqueue.ts";
import { followPullRequest } from "../../workflows/delivery/follow.ts";
import { schedule } from "../scheduler.ts";
import { COURSE, moveAfter, planCourse } from "./advance.ts";
import { moveForEvents } from "./events.ts";
import { noteMove } from "./standing.ts";

/** Takes up a task whose wait is over. It leaves a later wait, or none. */
export async function wake(store: Store, wait: Wait): Promise<void> {
  const { taskId } = wait;
  const task = getTask(store, taskId);
  if (!task.course) return store.commit(() => deleteWait(store, taskId));
  if (!isIdle(store, taskId)) {
    const dueAt = new Date(Date.now() + readHomeSettings(store.home).timeouts.poll).toISOString();
    // Unless the end of its run has just set another wait.
    return store.commit(
      () => void (findWait(store, taskId)?.dueAt === wait.dueAt && putWait(store, { ...wait, dueAt, runtime: null })),
    );
  }
  const earlier = runsOf(store, taskId).map(({ id }) => id);
  const ownRuns = (): string[] => runsOf(store, taskId).flatMap(({ id }) => (earlier.includes(id) ? [] : id));
  try {
    const seen =
      task.course.follow && task.evidence.delivery?.pullRequest
        ? await followPullRequest(store, task, COURSE)
        : undefined;
    const now = getTask(store, taskId);
    const { course } = now;
    const hasNews = ownRuns().length > 0;
    if (hasNews && !course) notifyOfClosing(store, now);
    if (strangersComments(now).some((id) => !strangersComments(task).includes(id)))
      notifyOfHalt(store, now, {
        message: "Someone who cannot write to the repository has commented. Only you can pass that on.",
      });
    await schedule(store, ownRuns());
    if (!course) return;
    const plan = await planCourse(store, taskId, async (rest) =>
      seen ? moveForEvents(store, now, course, seen) : rest,
    );
    await startRuns(store, () => {
      const planned = plan();
      if (hasNews && !findWait(store, taskId)?.cause) lookSoon(store, taskId);
      return planned;
    });
  } catch (error) {
    store.commit(() => noteMove(store, taskId, moveAfter(error), true));
  }
  await schedule(store, ownRuns());
}

function strangersComments({ evidence }: TaskRecord): string[] {
  return (
    evidence.delivery?.pullRequest?.comments?.flatMap(({ id, trusted, settled }) => (trusted || settled ? [] : id)) ??
    []
  );
}
