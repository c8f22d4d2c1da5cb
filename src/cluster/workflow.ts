// Runs inside Temporal's workflow sandbox, so it is built alone and imports no code of Belay's.
import { proxyActivities } from "@temporalio/workflow";
import type { Ticket } from "./protocol.ts";

export interface Activities {
  carry(ticket: Ticket): Promise<void>;
}

/** Offers a run to one worker, once. Whether that worker took it is for the board's store to say. */
export function belayRun(ticket: Ticket, taskQueue: string, leaseMs: number): Promise<void> {
  return proxyActivities<Activities>({
    taskQueue,
    retry: { maximumAttempts: 1 },
    heartbeatTimeout: leaseMs,
    // One is required. The run's own limits end it long before.
    startToCloseTimeout: "365 days",
    cancellationType: "WAIT_CANCELLATION_COMPLETED",
  }).carry(ticket);
}
