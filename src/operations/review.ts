import * as z from "zod";
import type { Task } from "../model/task.ts";
import { startRuns } from "../tasks/enqueue.ts";
import { dismissFinding } from "../workflows/review/dismiss.ts";
import { planReview } from "../workflows/review/start.ts";
import { agent, id } from "./fields.ts";
import { changeTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const review = operation({
  summary: "Have an agent review the changes, read-only",
  input: { task: id, ...agent("the reviewer (default: the task's agent, in a new session)") },
  right: "work",
  route: "POST /tasks/{task}/review",
  once: true,
  command: {
    group: "Gather evidence",
    arguments: "<task>",
    shows: "run",
    examples: [{ line: "belay review 7k2f --runtime OTHER", does: "Get a second agent's opinion" }],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, async (task) => startRuns(store, await planReview(store, task, input))),
});

export const dismiss = operation({
  summary: "Set one of the review's findings aside, with a reason",
  input: {
    task: id,
    number: z.int().positive(),
    reason: z.string().trim().min(1).meta({ title: "text", description: "why it need not be fixed; it is recorded" }),
  },
  right: "decide",
  route: "POST /tasks/{task}/dismiss",
  once: true,
  command: {
    group: "Gather evidence",
    arguments: "<task> <number>",
    shows: "task",
    examples: [
      { line: 'belay dismiss 7k2f 2 --reason "the caller checks that"', does: "Set the second finding aside" },
    ],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> => changeTask(store, input.task, (task) => dismissFinding(store, task, input)),
});
