// Reads an agent's report of a failure. Give it only errors and logs: a conversation may be about limits.
import { stripVTControlCharacters } from "node:util";
import { isAccountField } from "../secrets/account.ts";
import { latest, resetInField, resetInText } from "./reset-time.ts";
import { parseBounded } from "./wire.ts";

export interface Fault {
  kind: "limit" | "sign-in" | "other";
  /** The agent's words, without those that say nothing. It may be empty. */
  text: string;
  /** When the limit ends or the agent tries again, in milliseconds since 1970. */
  resetsAt?: number | undefined;
}

/** A field of the account may say when a limit resets, and is never quoted. */
type Field = [name: string, value: string | number | true, isOfAccount: boolean];

const MAX_FIELDS = 200;
/** Only this much of each text is searched. */
const MAX_SEARCHED = 4096;

const STATUS_FIELD = /^(code|(http|error)?_?status_?(code)?)$/i;
const PROSE_FIELD = /^(|message|(additional)?details?|reason|description|title|error|data|responseBody)$/i;
const STACK_FRAME = /\n[ \t]+at .*/g;
const EMPTY_WORDS =
  /^(?:(?:internal|unknown|unexpected) ?(?:server )?error|error|unknown)(?:[.:]\s*|$)(?:check server logs for details\.?)?/i;

// These are matched against lower-case words, into which `rateLimitExceeded` and `rate_limit_error` are split first.
const ALLOWANCE = "(?:(?:rate|usage|spend|spending|plan|hour|daily|weekly|monthly|credit) limits?|(?<!disk )quotas?)";
const LIMITS = [
  `${ALLOWANCE} (?:has been |was |is )?(?:reached|exceeded|exhausted|hit|error)`,
  `(?:hit|reached|exceeded|exceeds?|exhausted)(?: \\S+){0,3} ${ALLOWANCE}`,
  "(?:hit|reached) your(?: (?!context|token|turn|output)\\S+){0,2} limit",
  `${ALLOWANCE}[.,:;)] .{0,40}(?:retry|waiting|try again|backing off)`,
  "^rate limit$|rate limited(?!\\W+(?:false|0))|too many requests|resource (?:has been )?exhausted",
  "insufficient (?:quota|credits?|balance)|(?:out of|used all available) (?:credits|quota|(?:extra )?usage)",
  "credit balance is too low|^billing error$|payment required",
  "(?:status|http|error|code)\\W{1,4}429(?![\\d:])|(?<=\\()429\\)",
];
const SIGN_INS = [
  "unauthori[sz]ed|unauthenticated|authentication (?:is )?(?:required|error)|not (?:logged|signed) in",
  "(?:invalid|incorrect|missing) (?:x )?(?:api key|credentials|grant)|api key (?:is )?(?:not valid|invalid|expired|missing)",
  "(?:token|login|credentials) (?:has |have |is |was )?(?:been )?(?:expired|revoked)|token (?:could not be refreshed|refresh failed)",
  "(?:log|sign) ?in again|please (?:run \\S{0,20} ?)?(?:log|sign) ?in",
];
const LIMIT = new RegExp(`\\b(?:${LIMITS.join("|")})`);
const SIGN_IN = new RegExp(`\\b(?:${SIGN_INS.join("|")})`);
/** These have limits and sign-ins of their own, which are not the model's. */
const OTHER_SERVICE = /\b(r?mcp|git ?hub api|telemetry|analytics|statsig|sentry|otlp|log events|os error)\b/;

/** `report` is text, or an error in any agent's own form. */
export function readFault(report: unknown, now = Date.now()): Fault {
  const fields = fieldsOf("", report).slice(0, MAX_FIELDS);
  const statuses = fields.flatMap(([name, value]) => (STATUS_FIELD.test(name) ? Number(value) : []));
  const texts = fields.map(([name, value]) => String(value === true ? name : value).slice(0, MAX_SEARCHED));
  const lines = texts.flatMap((text) => wordsOf(text).split("\n")).filter((line) => !OTHER_SERVICE.test(line));
  const has = (pattern: RegExp, ...codes: number[]): boolean =>
    codes.some((code) => statuses.includes(code)) || lines.some((line) => pattern.test(line));
  const kind = has(LIMIT, 429, 402) ? "limit" : has(SIGN_IN, 401) ? "sign-in" : "other";
  const resetsAt =
    latest(fields.map(([name, value]) => (value === true ? undefined : resetInField(name, value, now)))) ??
    latest(texts.map((text) => resetInText(text, now)));
  return { kind, text: describe(fields, kind), resetsAt };
}

/** The last lines of a log that say something. */
export function lastLines(log: string, count: number): string {
  const lines = stripVTControlCharacters(log)
    .replace(STACK_FRAME, "")
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== "");
  return lines.slice(-count).join("\n").slice(-1000).toWellFormed();
}

/** Providers' replies often come as JSON inside a message. */
function fieldsOf(name: string, value: unknown, isOfAccount = false, depth = 12): Field[] {
  const content = typeof value === "string" && /^[{[]/.test(value) ? (parseBounded(value) ?? value) : value;
  if (typeof content === "string" || typeof content === "number" || content === true)
    return [[name, content, isOfAccount]];
  if (typeof content !== "object" || content === null || depth === 0) return [];
  const entries = Object.entries(content).slice(0, MAX_FIELDS);
  return entries.flatMap(([key, item]) =>
    fieldsOf(Array.isArray(content) ? name : key, item, isOfAccount || isAccountField(key, item), depth - 1),
  );
}

function wordsOf(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[_-]/g, " ")
    .toLowerCase();
}

/** Codes are added where the words may not be enough. */
function describe(fields: Field[], kind: Fault["kind"]): string {
  const said = (value: Field[1]): string => String(value).replace(STACK_FRAME, "").replace(EMPTY_WORDS, "").trim();
  const telling = fields.filter(([, value, isOfAccount]) => !isOfAccount && said(value) !== "");
  const prose = telling.flatMap(([name, value]) => (PROSE_FIELD.test(name) ? said(value) : []));
  const codes = telling.filter(([name, value]) => !PROSE_FIELD.test(name) && !isInternalCode(name, value));
  const pairs = kind === "other" || prose.length === 0 ? codes.map(([name, value]) => `${name}: ${value}`) : [];
  return [...new Set(prose), ...(pairs.length > 0 ? [`(${pairs.join(", ")})`] : [])].join(" ");
}

/** JSON-RPC's codes, and OpenCode's reference to a line of its log, tell a person nothing. */
function isInternalCode(name: string, value: Field[1]): boolean {
  return name === "ref" || (typeof value === "number" && value < 0);
}
