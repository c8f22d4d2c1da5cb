// What an ACP agent says of its account. None of it is journaled.
import * as z from "zod";
import { isObject } from "../../model/json.ts";
import { type Fault, readFault } from "../fault.ts";
import { latest, resetInField } from "../reset-time.ts";
import { listOf, text } from "../wire.ts";

/** With an underscore, these are the forms from before they were part of ACP. */
export const ACCOUNT_UPDATE = /^_?(auth|quota)\/status_update$/;

const meter = z.object({ status: text, resetsAt: text });
const quota = z.object({ pools: listOf(z.object({ meters: listOf(meter).catch([]) })) });

const FAILURE_FIELD = /(error|failure)$/i;
const LIMIT_FIELD = /quota|rate.?limit|usage.?limit/i;
const CODE_FIELD = /(code|kind|type|reason|status)$/i;
const SPENT = /^(exceeded|exhausted)$/;

export function isSignedOut(status: unknown): boolean {
  return isObject(status) && status.state === "unauthenticated";
}

/** When the last of the exceeded meters of a `quota/status_update` resets. */
export function resetOfQuota(update: unknown): number | undefined {
  const meters = quota.safeParse(update).data?.pools.flatMap((pool) => pool.meters) ?? [];
  const exceeded = meters.filter(({ status }) => status === "exceeded");
  return latest(exceeded.map(({ resetsAt = "" }) => resetInField("resetsAt", resetsAt, Date.now())));
}

/**
 * The failure that a reply's `_meta` reports, if any. It also holds usage, titles and the answer itself, so only a
 * field that is named for a failure, for a limit or for a code is read.
 */
export function faultInMeta(meta: unknown, depth = 4): Fault | undefined {
  if (!isObject(meta) || depth === 0) return undefined;
  const faults = Object.entries(meta).flatMap(([name, value]): Fault | [] => {
    if (!value) return [];
    if (FAILURE_FIELD.test(name)) return readFault(value === true ? meta : value);
    // Its other fields may be about an allowance that the user does not need.
    if (isObject(value) && /^(allowed|ok)/.test(String(value.status))) return [];
    if (LIMIT_FIELD.test(name) && isSpent(value)) return { ...readFault(value), kind: "limit" };
    const isCode = CODE_FIELD.test(name) && typeof value !== "object";
    const named = (isCode || LIMIT_FIELD.test(name)) && readFault({ [name]: value }).kind === "limit";
    return named ? readFault(isObject(value) ? value : meta) : (faultInMeta(value, depth - 1) ?? []);
  });
  return faults.find(({ kind }) => kind !== "other") ?? faults[0];
}

function isSpent(limit: unknown): boolean {
  const fields = isObject(limit) ? Object.entries(limit) : [];
  return fields.some(([name, value]) => SPENT.test(value === true ? name : name === "status" ? String(value) : ""));
}
