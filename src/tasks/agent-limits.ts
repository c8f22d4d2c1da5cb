// What a device, or an agent that calls Belay, may do with a task.

import { readHomeSettings } from "../config/home-settings.ts";
import { type Actor, forbidden, isKeptConfined, requireRight } from "../model/actor.ts";
import { isPlan } from "../model/job.ts";
import { givenTo, isGiven } from "../model/manifest.ts";
import { isConfined } from "../model/sandbox.ts";
import type { CheckCommand } from "../model/task.ts";
import { planOf } from "../store/requests.ts";
import { runsOf } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { editingRuns } from "./history.ts";
import { defaultPreset } from "./sandbox.ts";

export function runsConfined({ settings, remote }: TaskRecord): boolean {
  return isConfined(settings.sandbox) && (!remote || (remote.sandbox === "required" && isConfined(remote)));
}

/** An unconfined agent has the user's rights, so whoever can tell it what to do has them too. */
export function requireConfined(task: TaskRecord, actor: Actor): void {
  if (!runsConfined(task) && isKeptConfined(actor))
    throw forbidden(actor, "drive a task that is not confined", "sandbox");
}

/** For each turn, since a fork and a follow-up inherit the task's settings. An agent gets nothing that a person gave to one task. */
export function requireWithinSettings(store: Store, task: TaskRecord, actor: Actor): void {
  requireConfined(task, actor);
  if (!isKeptConfined(actor)) return;
  const home = readHomeSettings(store.home);
  const { approvals, tokens, cost } = givenTo(task.settings);
  if (approvals && ![home.approvals ?? defaultPreset(task.settings.sandbox), "ask", "deny"].includes(approvals))
    requireRight(actor, "decide", "approvals");
  // A device follows up on what its own user has begun.
  if (actor.kind === "device" && task.worktree) return;
  if ((tokens ?? 0) > (home.budget.tokens ?? Infinity)) requireRight(actor, "widen", "maxTokens");
  if ((cost ?? 0) > (home.budget.cost ?? Infinity)) requireRight(actor, "widen", "maxCost");
}

/** An editing turn after a plan builds that plan, so it stands for an approval. */
export function requirePlanApproved(store: Store, task: TaskRecord, actor: Actor): void {
  if (actor.kind !== "agent") return;
  const { latest } = editingRuns(runsOf(store, task.id));
  if (latest && isPlan(latest.job) && planOf(store, latest)?.status !== "approved")
    throw forbidden(actor, "have a plan built that is not approved", "plan");
}

/** Its own checks prove nothing of an agent's work, since it could have given one that cannot fail. */
export function checksThatCount(task: TaskRecord, checks: CheckCommand[], actor: Actor): CheckCommand[] {
  const { checks: given = [] } = givenTo(task.settings);
  return actor.kind === "agent" ? checks.filter((check) => !isGiven(check) || !given.includes(check.command)) : checks;
}
