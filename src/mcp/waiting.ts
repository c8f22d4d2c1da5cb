import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { safeLine } from "../model/wording.ts";
import type { Call } from "./tool.ts";

const LOOK_MS = 250;
/** A client may restart its timeout at each report. */
const HEARTBEAT_MS = 5000;
const MAX_REPORT = 200;

export const waitEnded = z
  .enum(["idle", "needs-person", "timeout"])
  .describe("Why the wait ended. After `timeout` the work goes on, so wait again.");

type WaitEnd = z.infer<typeof waitEnded>;

interface Standing {
  isIdle: boolean;
  hasRequest: boolean;
  activity: string;
}

/** It only looks, so cancelling it stops no run. */
export async function waitOn(
  look: () => Promise<Standing>,
  { seconds, waitForPerson }: { seconds: number; waitForPerson: boolean | undefined },
  { signal, gone, reportProgress }: Call,
): Promise<WaitEnd> {
  const deadline = performance.now() + seconds * 1000;
  let reported = { activity: "", at: -Infinity };
  for (;;) {
    const { isIdle, hasRequest, activity } = await look();
    if (hasRequest && (isIdle || !waitForPerson)) return "needs-person";
    if (isIdle) return "idle";
    const now = performance.now();
    if (now >= deadline || gone.aborted) return "timeout";
    if (activity !== reported.activity || now - reported.at >= HEARTBEAT_MS) {
      reportProgress(safeLine(activity).slice(0, MAX_REPORT).toWellFormed());
      reported = { activity, at: now };
    }
    await sleep(LOOK_MS, undefined, { signal });
  }
}
