import type { Redactor } from "../secrets/redactor.ts";

const MAX_STRING = 512;
const MAX_RAW = 4096;
const MAX_NUMBERS = 8;

/** The agent's message as it is kept on an event: redacted first, so that no cut can hide a secret, then bounded. */
export function boundRaw(raw: unknown, redactor: Redactor): unknown {
  const json = JSON.stringify(redactor.report(raw), (_, value: unknown) => {
    if (typeof value === "string" && value.length > MAX_STRING) return cut(value, MAX_STRING);
    // Some agents send text as byte values, in which no secret would be recognised.
    const numbers =
      Array.isArray(value) && value.length > MAX_NUMBERS && value.every((item) => typeof item === "number");
    return numbers ? `[${value.length} numbers]` : value;
  });
  return json.length > MAX_RAW ? { truncated: cut(json, MAX_RAW) } : JSON.parse(json);
}

function cut(text: string, length: number): string {
  return `${text.slice(0, length).toWellFormed()}… [${text.length - length} more characters]`;
}
