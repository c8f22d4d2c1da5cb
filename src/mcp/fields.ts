// The arguments that several tools share, described for a model.

import * as z from "zod";
import { commands, name, rounds } from "../operations/fields.ts";

const MAX_ATTACHMENTS = 10;
const MAX_WAIT_SECONDS = 3600;

export const task = name.describe("The task's id.");
export const cursor = name.optional().describe("The `nextCursor` of the page before.");
export const nextCursor = z.string().nullable().describe("Give it as `cursor` to read on. Null on the last page.");
export const seconds = z.number().min(0).max(MAX_WAIT_SECONDS);

export function flag(description: string): z.ZodOptional<z.ZodBoolean> {
  return z.boolean().optional().describe(description);
}

export function text(description: string): z.ZodOptional<z.ZodString> {
  return name.optional().describe(description);
}

export const waitForPerson = flag("Keep waiting while a person has to decide. Use it once you have told the user.");
export const plan = flag("The agent first proposes a plan, and changes nothing until a person approves it.");

export const attachments = z
  .array(name)
  .max(MAX_ATTACHMENTS)
  .optional()
  .describe(
    "Paths of text files or images in the repository, absolute or relative to the server's folder. Files that Git ignores and credentials are refused.",
  );

export const place = {
  repository: text("The repository's path. The default is the server's own. Any other must be listed by the user."),
  base: text("The branch or commit to start from. The default is HEAD."),
};

export const issue = z
  .union([z.int().positive(), name])
  .optional()
  .describe("The number or link of one of the repository's issues, to work on.");

/** How a task is worked on. A batch gives these for all its tasks, or for one. */
export const course = {
  runtime: text("The id of the coding agent to use. The default is the user's."),
  model: text("One of that agent's models."),
  effort: text("One of that agent's reasoning levels."),
  checks: commands
    .optional()
    .describe("Shell commands that Belay runs after each turn, besides the repository's own checks."),
  review: text("A runtime, or `runtime:model`, that reviews the work once its checks pass."),
  fix: rounds.optional().describe("How many times failed checks and findings go back to the agent unasked."),
  deliver: z
    .enum(["merge", "pr"])
    .optional()
    .describe("Merge it or open a pull request once it has passed. Refused unless `deliver_task` is listed."),
};
