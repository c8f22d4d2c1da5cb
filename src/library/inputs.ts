// A caller in plain JavaScript can pass anything. A misspelt key or a "false" in quotes must never count as a choice.

import { z } from "zod";
import type { Belay } from "../model/belay.ts";
import { BelayError } from "../model/error.ts";

const text = z.string().optional();
const texts = z.array(z.string()).optional();
const flag = z.boolean().optional();
const amount = z.number().optional();
const signal = z.instanceof(AbortSignal).optional();
const attachments = z
  .array(z.union([z.string(), z.object({ name: z.string(), content: z.instanceof(Uint8Array) })]))
  .optional();

const agent = { signal, model: text, effort: text };
const turn = { signal, newSession: flag };
const work = {
  ...agent,
  prompt: z.string(),
  cwd: text,
  sandbox: text,
  attachments,
  approvals: text,
  checks: texts,
  fix: amount,
  after: texts,
  maxTokens: amount,
  maxCost: amount,
  base: text,
  from: text,
  remote: flag,
};
const accepting = { force: flag, tree: text };
const delivering = { ...accepting, into: text, message: text, verify: flag, squash: flag };
const findings = z.union([z.literal("all"), z.array(z.number())]).optional();

/** The options of each method, and which argument they are. */
const OPTIONS: { [Method in keyof Belay]?: [position: number, shape: z.ZodRawShape] } = {
  run: [0, { ...work, runtime: text, backlog: flag }],
  race: [0, { ...work, runtimes: z.array(z.string()) }],
  start: [1, { signal }],
  send: [2, { ...turn, attachments, steer: flag, findings, failedChecks: flag, unsent: flag }],
  retry: [1, turn],
  fork: [2, { ...turn, ...agent, runtime: text }],
  check: [1, { prove: flag, updateSettings: flag }],
  review: [1, { ...agent, runtime: text }],
  wait: [1, { signal }],
  accept: [1, accepting],
  merge: [1, delivering],
  pr: [1, delivering],
  tasks: [0, { limit: amount }],
};

/** The same methods, each of which first refuses options that it does not know. */
export function withCheckedOptions(belay: Belay): Belay {
  const checked = Object.entries(OPTIONS).map(([method, [position, shape]]) => [
    method,
    async (...args: unknown[]) => {
      const [issue] = z.strictObject(shape).safeParse(args[position] ?? {}).error?.issues ?? [];
      if (!issue) return (belay[method as keyof Belay] as (...args: unknown[]) => unknown)(...args);
      const message = `The options of \`${method}\` are not valid: ${[...issue.path, issue.message].join(": ")}.`;
      throw new BelayError("usage", message, `it takes ${Object.keys(shape).join(", ")}.`);
    },
  ]);
  return { ...belay, ...Object.fromEntries(checked) };
}
