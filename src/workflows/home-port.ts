import { mergeAhead } from "../runs/admission.ts";
import { startWaiting } from "../runs/dispatch.ts";
import type { HomePort } from "../runs/port.ts";
import type { Claim } from "../runs/queue.ts";
import { reconcile } from "../runs/recovery.ts";
import { layersPath } from "../store/paths.ts";
import type { Store } from "../store/store.ts";
import { getTask, type TaskRecord } from "../store/tasks.ts";
import { deliveriesOf } from "../tasks/history.ts";
import { pollWhile } from "../tasks/stop.ts";
import { revisionsOf } from "./design/revisions.ts";

export function homePort(store: Store, claim: Claim): HomePort {
  const task = (): TaskRecord => getTask(store, claim.taskId);
  return {
    evidence: () => task().evidence,
    isFollowing: () => task().course?.follow === true,
    deliveries: () => deliveriesOf(store, claim.taskId),
    view: async () => (await import("../tasks/view.ts")).viewTask(store, task(), "whole"),
    startWaiting: () => startWaiting(store),
    awaitMergeTurn: (signal) =>
      pollWhile(
        () => mergeAhead(store, claim.id) !== undefined,
        () => reconcile(store),
        signal,
      ),
    revisions: () => revisionsOf(store, task().owner ?? claim.taskId),
    previewed() {
      const { id, worktree } = getTask(store, task().owner ?? "");
      return worktree && { worktree, layers: layersPath(store, id) };
    },
    takePort: async (server, signal) => (await import("./preview/address.ts")).takePort(store, task(), server, signal),
  };
}
