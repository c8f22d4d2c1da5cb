// Why passing checks may not mean what they seem to. With nobody there, each of these stops a delivery.

import { describeConcern } from "./evidence.ts";
import type { Task } from "./task.ts";

const ALTERS_SETUP = "it changes what setup runs, which gets your registries' credentials once it is merged";

/** Whether a person has accepted these very files. That settles every doubt. */
export function isAccepted({ acceptance }: Pick<Task, "acceptance">): boolean {
  return acceptance?.explicit === true && !acceptance.stale;
}

export function doubtsAbout(task: Pick<Task, "acceptance" | "concerns">, mergesSetup: boolean): string[] {
  if (isAccepted(task)) return [];
  return [...(task.concerns ?? []).map(describeConcern), ...(mergesSetup ? [ALTERS_SETUP] : [])];
}
