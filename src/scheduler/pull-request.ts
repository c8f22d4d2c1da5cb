// A forge tells Belay nothing, so whoever asked to watch a pull request looks at it on a clock.

import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../model/error.ts";
import { type Delivery, needsPerson } from "../model/evidence.ts";
import type { Store } from "../store/store.ts";
import { getTask } from "../store/tasks.ts";
import { followPullRequest } from "../workflows/delivery/follow.ts";
import { schedule } from "./scheduler.ts";

const LOOK_MS = 15_000;

/** Gives the delivery each time that it is looked at, until its pull request is merged or needs a person. */
export async function* watchPullRequest(store: Store, taskId: string, signal?: AbortSignal): AsyncGenerator<Delivery> {
  for (;;) {
    const { delivery } = getTask(store, taskId).evidence;
    if (!delivery?.pullRequest || delivery.pullRequest.state === "merged" || needsPerson(delivery)) return;
    yield delivery;
    await sleep(LOOK_MS, undefined, { signal });
    const actor = { kind: "rule", name: "pull request" } as const;
    await followPullRequest(store, getTask(store, taskId), actor).catch((error: unknown) => {
      throw Failure.after("The pull request is open, but cannot be followed.", error);
    });
    await schedule(store);
  }
}
