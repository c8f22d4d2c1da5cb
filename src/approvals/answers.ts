import * as z from "zod";
import { BelayError } from "../model/error.ts";
import type { Field, FieldValue } from "../model/request.ts";
import { step } from "../model/step.ts";

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, y: true, false: false, no: false, n: false }));

const FORMATS = {
  email: { schema: z.email({ pattern: z.regexes.unicodeEmail }), words: "an email address" },
  uri: { schema: z.url(), words: "an address such as https://example.com" },
  date: { schema: z.iso.date(), words: "a date such as 2030-01-31" },
  "date-time": { schema: z.iso.datetime({ offset: true }), words: "a time such as 2030-01-31T12:00:00Z" },
};

function invalid(message: string): BelayError {
  return new BelayError("invalid-answer", message, "it is still pending, so look at what it takes.", {
    next: step("inbox"),
  });
}

/** Checks values against a form. Text is read as the field's type, and a choice may be given by its label. */
export function readAnswers(fields: Field[], values: Record<string, FieldValue | null>): Record<string, FieldValue> {
  const unknown = Object.keys(values).find((name) => !fields.some((field) => field.name === name));
  if (unknown !== undefined) throw invalid(`There is no field "${unknown}".`);
  return Object.fromEntries(
    fields.flatMap((field) => {
      const value = Object.hasOwn(values, field.name) ? values[field.name] : field.default;
      const isEmpty = value === undefined || value === null;
      if ((isEmpty || value === "") && field.required) throw invalid(`${named(field)} needs an answer.`);
      return isEmpty ? [] : [[field.name, readAnswer(field, value)]];
    }),
  );
}

export function readAnswer(field: Field, given: FieldValue): FieldValue {
  const value = asType(field, given);
  const size = typeof value === "boolean" || typeof value === "number" ? Number(value) : [...value].length;
  const unit = typeof value === "string" ? " characters" : Array.isArray(value) ? " choices" : "";
  if (field.min !== undefined && size < field.min)
    throw invalid(`${named(field)} must be at least ${field.min}${unit}.`);
  if (field.max !== undefined && size > field.max)
    throw invalid(`${named(field)} must be at most ${field.max}${unit}.`);
  const format = field.format && FORMATS[field.format];
  if (format && value !== "" && !format.schema.safeParse(value).success)
    throw invalid(`${named(field)} must be ${format.words}.`);
  return value;
}

/** As the person sees it, with the name that a command line takes if that is another. */
function named({ label, name }: Field): string {
  return label.toLowerCase() === name.toLowerCase() ? label : `"${label}" (${name})`;
}

/** Command-line words as values: `name=value` sets that field, and other words fill the remaining fields in order. */
export function wordsToValues(fields: Field[], words: string[]): Record<string, FieldValue> {
  const fieldOf = (word: string): Field | undefined => fields.find(({ name }) => word.startsWith(`${name}=`));
  const open = fields.filter((field) => !words.some((word) => fieldOf(word) === field));
  const given = new Map<Field, string[]>();
  let position = 0;
  for (const word of words) {
    const named = fieldOf(word);
    // A list that comes last takes all the words that are left.
    const field = named ?? open[position++] ?? (open.at(-1)?.type === "list" ? open.at(-1) : undefined);
    if (!field)
      throw invalid(`There are more values than fields (${fields.length}). Put quotes around one that has spaces.`);
    given.set(field, [...(given.get(field) ?? []), named ? word.slice(field.name.length + 1) : word]);
  }
  return Object.fromEntries(
    [...given].map(([field, values]) => [field.name, values.length === 1 ? String(values[0]) : values]),
  );
}

function asType(field: Field, given: FieldValue): FieldValue {
  if (field.type === "list") {
    // Commas separate choices, unless the whole text is one choice or the person's own words.
    const parts =
      typeof given === "string" && !findChoice(field, given) ? given.split(",") : [given].flat().map(String);
    const ownWords = typeof given === "string" && field.open && !parts.every((part) => findChoice(field, part));
    return ownWords ? [given] : parts.map((part) => asChoice(field, part));
  }
  if (Array.isArray(given)) throw invalid(`${named(field)} takes one value.`);
  const text = String(given);
  if (field.type === "string") return asChoice(field, text);
  if (field.type === "boolean") {
    const value = BOOLEANS.get(text.toLowerCase());
    if (value === undefined) throw invalid(`${named(field)} must be yes or no.`);
    return value;
  }
  const isValid = field.type === "integer" ? Number.isSafeInteger : Number.isFinite;
  if (text.trim() === "" || !isValid(Number(text)))
    throw invalid(`${named(field)} must be a ${field.type === "integer" ? "whole " : ""}number.`);
  return Number(text);
}

function findChoice({ choices }: Field, text: string): Field["choices"][number] | undefined {
  const wanted = text.trim().toLowerCase();
  return (
    choices.find(({ value }) => value === text) ??
    choices.find(({ value, label }) => [value.toLowerCase(), label.toLowerCase()].includes(wanted))
  );
}

function asChoice(field: Field, text: string): string {
  const choice = findChoice(field, text);
  if (choice || field.open || field.choices.length === 0) return choice?.value ?? text;
  throw invalid(`${named(field)} must be one of: ${field.choices.map(({ value }) => value).join(", ")}.`);
}
