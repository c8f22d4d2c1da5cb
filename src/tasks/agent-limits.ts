// An agent that calls Belay gets what the user's settings give, and nothing that a person gave to one task.

import { readHomeSettings } from "../config/home-settings.ts";
import type { Actor } from "../model/actor.ts";
import { requireRight } from "../model/actor.ts";
import { givenTo } from "../model/manifest.ts";
import type { Store } from "../store/store.ts";
import type { TaskRecord } from "../store/tasks.ts";
import { defaultPreset } from "./sandbox.ts";

/** For each turn, since a fork and a follow-up inherit the task's settings. A rule acts for whoever began the task. */
export function requireWithinSettings(store: Store, { settings, remote }: TaskRecord, actor: Actor): void {
  if (actor.kind !== "agent") return;
  const home = readHomeSettings(store.home);
  const { approvals, tokens, cost } = givenTo(settings);
  const isOpen = remote ? remote.sandbox === "off" : settings.sandbox === null;
  if (isOpen && home.sandbox.mode !== "off") requireRight(actor, "widen", "sandbox");
  if (approvals && ![home.approvals ?? defaultPreset(settings.sandbox), "ask", "deny"].includes(approvals))
    requireRight(actor, "decide", "approvals");
  if ((tokens ?? 0) > (home.budget.tokens ?? Infinity)) requireRight(actor, "widen", "maxTokens");
  if ((cost ?? 0) > (home.budget.cost ?? Infinity)) requireRight(actor, "widen", "maxCost");
}

/** Nobody is asked before a check runs, so only a sandbox makes it safe to take one from an agent. */
export function requireConfinedChecks({ settings, remote }: TaskRecord, actor: Actor): void {
  const isConfined = settings.sandbox !== null && (remote === null || remote.sandbox === "required");
  if (settings.given?.checks?.length && !isConfined) requireRight(actor, "widen", "checks");
}
