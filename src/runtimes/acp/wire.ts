import * as z from "zod";

/** A field that agents leave out, send as null or get wrong. None of that may cost the rest of the message. */
export function maybe<T>(schema: z.ZodType<T>): z.ZodCatch<z.ZodOptional<z.ZodType<T>>> {
  return schema.optional().catch(undefined);
}

/** A list from which the items that cannot be read are left out. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(maybe(item)).transform((items) => items.filter((value) => value !== undefined));
}

export const text = maybe(z.string());
export const anyObject = z.record(z.string(), z.unknown());
