import * as z from "zod";
import type { Right } from "../model/actor.ts";
import { BelayError } from "../model/error.ts";

const NAMED_FAULTS = 3;

const guards = new WeakMap<z.core.$ZodType, (value: unknown) => Right | undefined>();

/** Marks a field for which an actor needs a right, if `applies` to its value. */
export function guarded<Field extends z.ZodType>(
  field: Field,
  right: Right,
  applies: (value: z.output<Field>) => unknown = Boolean,
): Field {
  guards.set(field, (value) => (applies(value as z.output<Field>) ? right : undefined));
  return field;
}

export function rightFor(field: z.core.$ZodType, value: unknown): Right | undefined {
  return guards.get(field)?.(value);
}

/** Every front end's input passes here, so all refuse the same things in the same words. */
export function parseFields<Shape extends z.ZodRawShape>(shape: Shape, given: unknown): z.output<z.ZodObject<Shape>> {
  return parseInput(z.strictObject(shape), given);
}

export function parseInput<T>(schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given, { error: describeFault });
  if (!error) return data;
  const faults = error.issues
    .slice(0, NAMED_FAULTS)
    .map(({ path, message }) =>
      [path.filter((part) => typeof part === "string").join("."), message].filter(Boolean).join(": "),
    );
  const [field] = error.issues[0]?.path ?? [];
  const hint = field === undefined ? "give only the fields that it takes." : "correct that value.";
  throw new BelayError("usage", `${faults.join("; ")}.`, hint, { option: field?.toString() });
}

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

function describeFault(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type")
    return issue.input === undefined ? "It is missing" : `It must be ${TYPES[issue.expected] ?? issue.expected}`;
  if (issue.code === "invalid_value") return `It must be one of ${issue.values.join(", ")}`;
  if (issue.code === "too_big")
    return `It must be at most ${issue.maximum}${issue.origin === "string" ? " characters" : ""}`;
  if (issue.code !== "too_small") return undefined;
  return issue.origin === "string"
    ? "It is empty"
    : `It must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
}

/** The schema under `optional` and `default`. */
export function innerOf(field: z.core.$ZodType): z.core.$ZodType {
  return field instanceof z.ZodOptional || field instanceof z.ZodDefault ? innerOf(field.def.innerType) : field;
}

/** A command line and a query have only text. What is not plainly of the field's type stays text, and is refused. */
export function fromText(field: z.core.$ZodType, text: string): unknown {
  const { type } = innerOf(field)._zod.def;
  if (type === "number" && /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) return Number(text);
  return type === "boolean" && /^(true|false)$/.test(text) ? text === "true" : text;
}
