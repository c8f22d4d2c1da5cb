import * as z from "zod";
import { BelayError } from "../model/error.ts";
import { parseJson } from "../model/json.ts";
import type { Profile } from "./profile.ts";

/** Twice what is stored, and far less than overflows the stack. */
const MAX_DEPTH = 128;

/** An agent's JSON, or undefined. `JSON.parse` takes any nesting, but whatever compares or writes the result recurses. */
export function parseBounded(json: string): unknown {
  const value = parseJson(json);
  if (json.length > 2 * MAX_DEPTH) cutBelow(value, MAX_DEPTH);
  return value;
}

function cutBelow(value: unknown, depth: number): void {
  if (typeof value !== "object" || value === null) return;
  if (depth > 0) for (const child of Array.isArray(value) ? value : Object.values(value)) cutBelow(child, depth - 1);
  else for (const key of Object.keys(value)) Reflect.set(value, key, "[nested too deeply]");
}

/** A field that agents leave out, send as null or get wrong. None of that may cost the rest of the message. */
export function maybe<T>(schema: z.ZodType<T>): z.ZodCatch<z.ZodOptional<z.ZodType<T>>> {
  return schema.optional().catch(undefined);
}

/** A list from which the items that cannot be read are left out. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(maybe(item)).transform((items) => items.filter((value) => value !== undefined));
}

export const text = maybe(z.string());
/** Tokens or money. Bounded, so that no sum of them is infinite. */
export const quantity = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
export const anyObject = z.record(z.string(), z.unknown());

/** A reply that Belay cannot go on without. */
export function parseReply<T>(profile: Profile, what: string, schema: z.ZodType<T>, reply: unknown): T {
  const result = schema.safeParse(reply);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join(".") || "content";
  const message = `${profile.label}'s reply to ${what} has no valid ${field}.`;
  throw new BelayError("protocol-error", message, "check its command and arguments, and update it.");
}

/** Nothing marks the end of a replay or of a turn's last chunks, so a silence this long stands for it. */
export const QUIET_MS = 150;
export const QUIET_LIMIT_MS = 3000;
