// Why a task on a course stands still, and when it is looked at again.

import { readHomeSettings } from "../../config/home-settings.ts";
import type { Problem } from "../../model/error.ts";
import { variablesNow } from "../../runs/variables.ts";
import { runsOf, stepsAmong } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { getTask, updateTask } from "../../store/tasks.ts";
import { deleteWait, findWait, putWait } from "../../store/waits.ts";
import { lookSoon, setHalt } from "../../tasks/course.ts";
import { redactorOf } from "../../tasks/history.ts";
import type { Move } from "./move.ts";

/** In units of `timeouts.poll`. Each pause is twice the one before. */
const PAUSES = { usual: { first: 1, longest: 20 }, atLimit: { first: 20, longest: 240 } };

/** Call it inside the transaction that stores the move's runs. */
export function noteMove(store: Store, taskId: string, move: Move, wasWoken: boolean): void {
  const { course } = getTask(store, taskId);
  if (!course) return;
  const redactor = redactorOf(store, taskId);
  // A forge that is down says nothing of what else is wrong.
  if (move.type !== "wait" || !wasWoken)
    setHalt(store, taskId, move.type === "halt" ? redactor.data(move.problem) : null);
  if (move.type === "rest") noteRest(store, taskId);
  if (move.type === "wait") pause(store, taskId, redactor.data(move.cause), move.runtime);
  else if (!course.follow) deleteWait(store, taskId);
  else if (wasWoken && (move.type === "rest" || move.type === "halt")) pause(store, taskId, null);
  else lookSoon(store, taskId);
}

function noteRest(store: Store, taskId: string): void {
  const { course } = getTask(store, taskId);
  const restedAfter = stepsAmong(runsOf(store, taskId)).at(-1)?.id ?? null;
  if (course && course.restedAfter !== restedAfter) updateTask(store, taskId, { course: { ...course, restedAfter } });
}

function pause(store: Store, taskId: string, cause: Problem | null, runtime: string | null = null): void {
  const { poll } = readHomeSettings(store.home).timeouts;
  const { first, longest } = cause?.code === "usage-limit" ? PAUSES.atLimit : PAUSES.usual;
  const earlier = findWait(store, taskId);
  const isSameWait = earlier !== undefined && earlier.cause?.code === cause?.code;
  // A wait ends when its step is tried again, so only the runs tell how often that has failed.
  const steps = stepsAmong(runsOf(store, taskId));
  const failures =
    steps.length - 1 - steps.findLastIndex(({ outcome }) => !cause || outcome?.error?.code !== cause.code);
  const pauseMs = Math.min(
    poll * longest,
    Math.max(poll * first * 2 ** Math.max(0, failures - 1), isSameWait ? 2 * earlier.pauseMs : 0),
  );
  const reset = Date.parse(cause?.resetsAt ?? "");
  // It goes on trying, but a forge that stays away may need more than patience.
  if (cause?.code === "forge-down" && pauseMs === poll * longest) setHalt(store, taskId, cause);
  const dueAt = new Date(reset > Date.now() ? reset : Date.now() + pauseMs).toISOString();
  putWait(store, {
    taskId,
    dueAt,
    pauseMs,
    cause,
    runtime,
    variables: earlier?.variables ?? variablesNow(store),
  });
}
