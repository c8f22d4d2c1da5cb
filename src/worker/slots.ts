import { EventEmitter, once } from "node:events";
import type { ActivitySlotInfo, CustomSlotSupplier } from "@temporalio/worker";

interface Permit {
  queue: string;
  used: boolean;
}

/**
 * One limit over all of a worker's queues. Temporal takes a slot before it asks a queue for work, and an idle queue
 * must not keep that from the others. So two queues can each bring a run for the last slot, and one is handed back.
 */
export function sharedSlots(limit: number): CustomSlotSupplier<ActivitySlotInfo> {
  const permits = new Set<Permit>();
  const emitter = new EventEmitter().setMaxListeners(0);
  const isFull = (queue: string): boolean =>
    [...permits].filter((each) => each.used || each.queue === queue).length >= limit;
  return {
    type: "custom",
    async reserveSlot({ taskQueue }, signal) {
      while (isFull(taskQueue)) await once(emitter, "released", { signal });
      const permit = { queue: taskQueue, used: false };
      permits.add(permit);
      return permit;
    },
    tryReserveSlot: () => null,
    markSlotUsed({ permit }) {
      (permit as Permit).used = true;
    },
    releaseSlot({ permit }) {
      permits.delete(permit as Permit);
      emitter.emit("released");
    },
  };
}
