// The fields that several operations share. One with a description is also a flag: a switch, or one whose value the
// title names.

import * as z from "zod";
import { MAX_ROUNDS } from "../model/course.ts";
import { APPROVAL_PRESETS, SANDBOX_MODES } from "../model/task.ts";
import { guarded } from "./input.ts";

const MAX_TITLE = 200;

export function flag(description: string): z.ZodOptional<z.ZodBoolean> {
  return z.boolean().optional().meta({ description });
}

export function option<Field extends z.ZodType>(
  field: Field,
  title: string,
  description: string,
): z.ZodOptional<Field> {
  return field.optional().meta({ title, description });
}

/** An id, or a unique prefix of one. */
export const id = z.string().max(4096);
export const name = id.min(1);
export const cursor = z.int().nonnegative().optional();
export const prompt = z.string();
export const cwd = name.optional();
export const newSession = flag("keep the files, but start a new conversation");
export const model = option(name, "id", "one of the agent's models");
export const effort = option(name, "level", "one of the agent's reasoning levels");

export const title = option(
  z.string().trim().min(1).max(MAX_TITLE).regex(/^.*$/, "It must be one line"),
  "text",
  "what to call it",
);
export const branch = option(name, "name", "the name of its branch");
export const planFirst = flag("have the agent propose a plan first, and change nothing until you approve it");
export const commands = z.array(z.string().regex(/\S/, "The command is empty"));

const attachment = z.union([
  z.string(),
  z.strictObject({ name, content: z.custom<Uint8Array>((value) => value instanceof Uint8Array) }),
]);

/** A path has Belay read a file that no sandbox may show. */
export const attachments = guarded(
  option(z.array(attachment), "file", "a text file or an image to send along"),
  "widen",
  (sources) => sources?.some((source) => typeof source === "string"),
);

export const sandbox = guarded(
  option(z.enum(SANDBOX_MODES), "mode", "whether the agent must be confined"),
  "widen",
  (mode) => mode && mode !== "required",
);

/** A preset decides requests in a person's name. */
export const approvals = guarded(
  option(z.enum(APPROVAL_PRESETS), "preset", "what the agent may do without asking"),
  "decide",
);

export function agent(description: string): Record<"runtime" | "model" | "effort", z.ZodOptional<z.ZodString>> {
  return { runtime: option(name, "id", description), model, effort };
}

export const rounds = z.int().min(0).max(MAX_ROUNDS);

const issue = z.union([z.int().positive(), name]);

/** What a new task takes, besides its agent. */
export const newTask = {
  prompt: prompt.optional(),
  issue: option(issue, "number|url", "start from an issue, which its pull request then closes"),
  cwd,
  title,
  plan: planFirst,
  withChanges: guarded(flag("start from your uncommitted work too, which stays in place"), "widen"),
  approvals,
  sandbox,
  attachments,
  checks: option(commands, "command", "a check for Belay to run afterwards"),
  fix: option(rounds, "times", "return failed checks, findings and conflicts to the agent, up to this many times"),
  maxTokens: option(z.int().positive(), "count", "stop a run that reports more tokens"),
  maxCost: option(z.number().positive(), "amount", "stop a run that reports a higher cost"),
  base: option(name, "ref", "the commit to start from (default: HEAD)"),
  from: option(id, "discussion", "send a discussion along with the prompt"),
  after: option(z.array(id), "task", "start once that task is merged"),
  remote: flag("run it on a worker, through the running board"),
};

export const diffChoice = {
  run: option(id, "run", "only what that run changed"),
  since: option(id, "run", "only what has changed since that run ended"),
  ignoreWhitespace: flag("leave out changes of white space"),
};
