// How an agent's faults are put to the person.

import { BelayError } from "../model/error.ts";
import { step } from "../model/step.ts";
import type { AgentEntry } from "./adapter.ts";
import type { Fault } from "./fault.ts";
import { agentError, type Profile } from "./profile.ts";

export const USAGE_LIMIT = "usage-limit";

/** The agent said no, and not why. Whoever has its log adds that. */
export class UnexplainedError extends BelayError {}

/** The error for a fault. `what` is the request that the agent answered with it. */
export function failureOf(profile: Profile, what: string, fault: Fault): BelayError {
  if (fault.kind === "limit") return usageLimit(profile, fault);
  if (fault.kind === "sign-in") return signInRequired(profile, fault);
  if (fault.text) return agentError(profile, what, fault.text);
  const hint = "if a retry fails too, run the agent by itself. The journal shows what led up to it.";
  return new UnexplainedError(
    "agent-error",
    `${profile.label} answered ${what} with an error, and gave no reason.`,
    hint,
    { next: step("logs") },
  );
}

export function usageLimit({ label }: Profile, { text, resetsAt }: Omit<Fault, "kind">): BelayError {
  const reset = resetsAt ? `It resets ${describeMoment(resetsAt)}.` : "It did not say when that resets.";
  const message = `${label} has reached a usage or rate limit. ${reset}${quoted(text)}`;
  const hint = `retry ${resetsAt ? "after that" : "later"}, raise the account's limit, or choose another model or runtime.`;
  return new BelayError(USAGE_LIMIT, message, hint, { resetsAt: toTimestamp(resetsAt) ?? undefined });
}

export function signInRequired({ label, signIn }: Profile, { text }: Pick<Fault, "text">): BelayError {
  const message = `${label} is not signed in, or its sign-in is no longer valid.${quoted(text)}`;
  return new BelayError("sign-in-required", message, `${signIn}.`);
}

/** A fault that the agent has not given up on. */
export function faultNotice(text: string, { kind, resetsAt }: Fault): AgentEntry {
  return {
    kind: "agent.notice",
    payload: { text, ...(kind === "limit" && { limit: { resetsAt: toTimestamp(resetsAt) } }) },
  };
}

export function retryNotice(attempt: number | undefined, fault: Fault): AgentEntry {
  const count = attempt === undefined ? "" : ` (attempt ${attempt})`;
  return faultNotice(`The model call failed, and is tried again${count}: ${fault.text || "no reason"}`, fault);
}

function quoted(text: string): string {
  return text && `\nIt said: ${text}`;
}

function toTimestamp(time: number | undefined): string | null {
  return time === undefined ? null : new Date(time).toISOString();
}

/** The message is stored and may be read elsewhere, so it has the date and the zone. */
function describeMoment(time: number): string {
  const date = new Date(time);
  const clock = date.toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
  return `on ${date.toLocaleDateString("en-GB", { day: "numeric", month: "long" })} at ${clock}`;
}
