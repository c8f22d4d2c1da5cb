// What an agent says of its work belongs to the files that it left. Call each of these inside a transaction.

import { readClaims } from "../model/claims.ts";
import { isPlan } from "../model/job.ts";
import { readReply } from "../store/events.ts";
import type { OfRun } from "../store/requests.ts";
import { findRun, runsOf, updateRun } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import { getTask, updateTask } from "../store/tasks.ts";

/** An agent makes its claims at the end of its reply. */
const ENDING = { characters: 64 * 1024, events: 1024 };

/** After a turn that completed. If it makes none, the earlier ones stand. */
export function takeClaims(store: Store, { id, taskId }: OfRun): void {
  const claims = !isPlan(findRun(store, id)?.job) && readClaims(endOfReply(store, id));
  if (claims) updateTask(store, taskId, { claims });
}

/** One event may hold a word or a megabyte, so it reads more of them until it has enough. */
function endOfReply(store: Store, runId: string, events = 1): string {
  const text = readReply(store, runId, events);
  return text.length >= ENDING.characters || events >= ENDING.events ? text : endOfReply(store, runId, events * 4);
}

export function keepClaimsWithRun(store: Store, { id, taskId }: OfRun): void {
  updateRun(store, id, { claims: getTask(store, taskId).claims });
}

/** After a rewind to a tree. */
export function restoreClaims(store: Store, taskId: string, tree: string): void {
  const claims = runsOf(store, taskId).findLast(({ checkpoint }) => checkpoint?.tree === tree)?.claims ?? null;
  updateTask(store, taskId, { claims });
}

/** After a merge, so that no second commit has the same words. */
export function forgetClaims(store: Store, taskId: string): void {
  updateTask(store, taskId, { claims: null });
  for (const { id, claims } of runsOf(store, taskId)) if (claims) updateRun(store, id, { claims: null });
}
