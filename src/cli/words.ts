// How the command line spells an operation and its fields.

import type { Remedy } from "../model/error.ts";
import type { Step } from "../model/step.ts";

const IRREGULAR: Record<string, string> = {
  attachments: "--attach",
  checks: "--check",
  discussion: "--continue",
  open: "--no-open",
  prComments: "--pr-comment",
  runtimes: "--runtime",
  try: "--no-try",
  verify: "--no-verify",
};

/** What stands for the argument that only the person can give. */
const BLANKS: Partial<Record<Step["operation"], string>> = { answer: "VALUE", fork: '"…"', rewind: "RUN", send: '"…"' };

export function flagOf(field: string): string {
  return (Object.hasOwn(IRREGULAR, field) && IRREGULAR[field]) || `--${field.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

export function commandFor({ operation, input: { task, request, run, ...options } }: Step): string {
  const isComplete =
    run || options.failedChecks || options.findings || options.unsent || (operation === "fork" && !options.runtime);
  const flags = Object.entries(options).map(([field, value]) =>
    value === true || field === "findings" ? flagOf(field) : `${flagOf(field)} ${value}`,
  );
  return ["belay", operation, task, request, run, !isComplete && BLANKS[operation], ...flags].filter(Boolean).join(" ");
}

/** A hint, with the flag that it is about and the command that comes next. */
export function wordHint({ hint, option, next }: Remedy & { hint: string | null }): string {
  const sentence = (hint ?? "").replace(/\.$/, "");
  const command = next && `\`${commandFor(next)}\``;
  if (option) return `${sentence} (${flagOf(option)}).${command ? ` Next: ${command}.` : ""}`;
  return command ? `${sentence}: ${command}.` : (hint ?? "");
}
