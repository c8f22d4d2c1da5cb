import { statSync } from "node:fs";
import { closest, distance } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import * as z from "zod";
import { BelayError, errorCode } from "../model/error.ts";
import { readAtMost } from "../process/paths.ts";

const MAX_BYTES = 1024 * 1024;
const BARE_RETURNS = "its lines end in a bare carriage return. Save it with LF or CRLF.";

export const texts = z.array(z.string()).default([]);
export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be the exact name of a variable, with no value or wildcard.");
export const variableNames = z.array(variableName).default([]);
export const shellCommand = z
  .string()
  .trim()
  .min(1, "must not be empty.")
  .regex(/^[^\u00a0]*$/, "has a no-break space, which a shell takes for a letter. Type a plain space there.");

export const amount = z
  .string()
  .regex(/^(?=.*[1-9])\d+(\.\d+)?$/, "must be a number above 0, such as 2.50.")
  .transform(Number)
  .optional();

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
// Below the longest delay that a timer can hold.
const MAX_TIMEOUT_MS = 480 * 3_600_000;

export const timeSpan = z
  .string()
  .toLowerCase()
  .regex(/^\d+ ?(ms|s|m|h)$/, "must be a number with a unit, such as 30s, 10m or 24h.")
  .transform((text) => Number.parseInt(text, 10) * (UNIT_MS[text.replace(/[\d ]/g, "")] ?? 0))
  .refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, "must be more than 0 and at most 480h.");

export function duration(fallback: string): z.ZodPrefault<z.ZodType<number, string>> {
  return timeSpan.prefault(fallback);
}

/** A mapping that refuses an unknown key, and names the nearest valid one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== "unrecognized_keys") return undefined;
      const [key = ""] = issue.keys;
      return `unknown key "${key}". ${suggestKey(key, Object.keys(shape))}`;
    },
  });
}

function suggestKey(key: string, known: string[]): string {
  const [outer = "", ...inner] = key.split(".");
  if (inner.length > 0 && known.includes(outer))
    return `Each part goes inside the one before, as in \`${[outer, ...inner].join(": { ")}: …${" }".repeat(inner.length)}\`.`;
  const nearest = closest(key.toLowerCase(), known);
  const isNear = distance(key.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, nearest.length / 2);
  if (isNear) return `Did you mean "${nearest}"?`;
  const advice = key.includes(" ") ? "Inside { }, put quotes around a value that has a comma. " : "";
  return `${advice}The keys here are: ${known.join(", ")}.`;
}

/** One of a few words, in any letter case. */
export function choice<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, { error: `must be one of: ${words.join(", ")}.` }));
}

export const onOrOff = choice(["true", "false"])
  .transform((word) => word === "true")
  .prefault("false");

/** Reads a YAML file into the schema's type. A missing file reads like an empty one. */
export function readSettingsFile<T>(file: string, schema: z.ZodType<T>): T {
  return parseSettings(file, readSource(file), schema);
}

export function parseSettings<T>(file: string, source: string, schema: z.ZodType<T>): T {
  return parseWithLines(file, source, schema).data;
}

/** `lineOf` is for a fault that shows only later. `prose` are the keys whose values are sentences. */
export function parseWithLines<T>(
  file: string,
  source: string,
  schema: z.ZodType<T>,
  prose: string[] = [],
): { data: T; lineOf(path: PropertyKey[]): number } {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const refuse = (offset: number, cause: string): never => {
    const line = lineAt(offset);
    throw new BelayError("invalid-settings", `${file}:${line}: ${cause}`, `fix line ${line} of ${file}.`);
  };
  if (source.length > MAX_BYTES) refuse(0, "the file is larger than 1 MiB.");
  if (/[\0\ufffd]/.test(source)) refuse(0, "the file is not UTF-8. Save it as UTF-8.");
  // After a comment on its first line, such a file would read as empty.
  if (source.trimEnd().includes("\r") && !source.includes("\n")) refuse(0, BARE_RETURNS);

  // The failsafe schema reads every value as text, so a command such as `true` or an argument such as `3.10` stays as typed.
  const document = parseDocument(source, {
    lineCounter,
    schema: "failsafe",
    prettyErrors: false,
    logLevel: "silent",
    uniqueKeys: false,
  });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) refuse(fault.pos[0], explain(fault, source));
  visit(document, {
    // The parser's own check compares each key with all before it.
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const key of items.map((item) => item.key).filter(isScalar)) {
        if (seen.has(key.value)) refuse(key.range?.[0] ?? 0, "Map keys must be unique.");
        seen.add(key.value);
      }
    },
    Pair(_, { key, value }) {
      if (!isScalar(value) || value.type !== "PLAIN") return undefined;
      if (!value.value) return visit.REMOVE;
      // YAML reads "Fix #12 first" as "Fix".
      const end = value.range?.[1] ?? 0;
      if (prose.includes(String(key)) && /^[ \t]+#\S/.test(source.slice(end, value.range?.[2])))
        refuse(end, `the ${key} would end at its #, which starts a comment. Put quotes around it.`);
      return undefined;
    },
    Alias: (_, alias) => {
      if (!alias.resolve(document)) refuse(alias.range?.[0] ?? 0, "put quotes around a value that starts with *.");
    },
  });

  const result = schema.safeParse(document.toJS() || {}, { error: describeWrongType });
  if (result.success) return { data: result.data, lineOf: (path) => lineAt(offsetOf(document, path)) };
  // A misspelt key explains the missing one that is reported before it.
  const issue = result.error.issues.find(({ code }) => code === "unrecognized_keys") ?? result.error.issues[0];
  const path = issue?.path ?? [];
  if (issue?.code === "unrecognized_keys")
    return refuse(offsetOf(document, [...path, ...issue.keys.slice(0, 1)]), issue.message);
  return refuse(offsetOf(document, path), `${path.join(".") || "the file"} ${issue?.message}`);
}

function explain({ code, message }: YAMLError, source: string): string {
  if (/\r(?!\n)/.test(source)) return BARE_RETURNS;
  if (source.startsWith("```")) return "it starts with a Markdown code fence. Remove that, and the one at the end.";
  if (source.includes(":\u00a0")) return "a colon is followed by a no-break space. Type a plain space there.";
  const quoting = code !== "TAB_AS_INDENT";
  return `${message}.${quoting ? " Put quotes around a value that has YAML's punctuation in it." : ""}`;
}

export function readSource(file: string): string {
  try {
    if (statSync(file).isFIFO()) throw Object.assign(new Error(), { code: "it is a FIFO" });
    // Three times, because that many bytes can be one character.
    return new TextDecoder().decode(readAtMost(file, 3 * MAX_BYTES));
  } catch (cause) {
    if (errorCode(cause) === "ENOENT") return "";
    const message = `${file} cannot be read (${errorCode(cause)}).`;
    throw new BelayError("invalid-settings", message, "make it a readable file.", { cause });
  }
}

function describeWrongType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing.";
  if (issue.expected === "string") return "must be a single value.";
  return issue.expected === "array" ? "must be a list, such as [a, b]." : "must hold `key: value` entries.";
}

/** Where the key at `path` is written, or else its nearest parent. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

export const wholeNumber = z
  .string()
  .regex(/^[1-9]\d{0,6}$/, "must be a whole number above 0.")
  .transform(Number);
