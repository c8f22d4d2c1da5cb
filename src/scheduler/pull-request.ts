// For a person who watches a pull request in a terminal. One that Belay follows has a watcher, which looks for them.

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { readHomeSettings } from "../config/home-settings.ts";
import { Failure, toProblem } from "../model/error.ts";
import { type Delivery, needsPerson } from "../model/evidence.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { followPullRequest } from "../workflows/delivery/follow.ts";
import { schedule } from "./scheduler.ts";

/** Gives the delivery each time that it is looked at, until its pull request is merged or needs a person. */
export async function* watchPullRequest(store: Store, taskId: string, signal?: AbortSignal): AsyncGenerator<Delivery> {
  const { poll } = readHomeSettings(store.home).timeouts;
  for (let pauseMs = poll; ; ) {
    const {
      evidence: { delivery },
      course,
    } = getTask(store, taskId);
    if (!delivery?.pullRequest || delivery.pullRequest.state === "merged") return;
    if (course?.follow ? course.halt : needsPerson(delivery)) return;
    yield delivery;
    await sleep(pauseMs, undefined, { signal });
    const limitMs = course?.follow ? 0 : await look(store, taskId);
    await schedule(store);
    const isQuiet = !course?.follow && isDeepStrictEqual(getTask(store, taskId).evidence.delivery, delivery);
    pauseMs = Math.max(limitMs, isQuiet ? Math.min(4 * poll, 2 * pauseMs) : poll);
  }
}

/** Returns how long a rate limit asks to wait. */
async function look(store: Store, taskId: string): Promise<number> {
  try {
    await followPullRequest(store, getTask(store, taskId), { kind: "rule", name: "pull request" });
    return 0;
  } catch (error) {
    const { resetsAt } = toProblem(error);
    if (resetsAt) return Date.parse(resetsAt) - Date.now();
    throw Failure.after("The pull request is open, but cannot be followed.", error);
  }
}
