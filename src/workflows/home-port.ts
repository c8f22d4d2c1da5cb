import { startWaiting } from "../runs/dispatch.ts";
import type { HomePort } from "../runs/port.ts";
import type { Claim } from "../runs/queue.ts";
import { layersPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { deliveriesOf } from "../tasks/history.ts";
import { mergeQueue } from "./delivery/queue.ts";
import { revisionsOf } from "./design/revisions.ts";

export function homePort(store: Store, claim: Claim): HomePort {
  const task = (): TaskRecord => getTask(store, claim.taskId);
  return {
    evidence: () => task().evidence,
    isFollowing: () => task().course?.follow === true,
    deliveries: () => deliveriesOf(store, claim.taskId),
    view: async () => (await import("../tasks/view.ts")).viewTask(store, task(), "whole"),
    startWaiting: () => startWaiting(store),
    queue: mergeQueue(store, claim),
    revisions: () => revisionsOf(store, task().owner ?? claim.taskId),
    previewed() {
      const { id, worktree } = getTask(store, task().owner ?? "");
      return worktree && { worktree, layers: layersPath(store, id) };
    },
    takePort: async (server, signal) => (await import("./preview/address.ts")).takePort(store, task(), server, signal),
  };
}
