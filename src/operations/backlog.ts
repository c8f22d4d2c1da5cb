import * as z from "zod";
import type { Task } from "../model/task.ts";
import { rewriteBacklog, startFromBacklog } from "../tasks/backlog.ts";
import { attachments, id, name, prompt } from "./fields.ts";
import { changeTask, lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const start = operation({
  summary: "Start a task from the backlog",
  input: { task: id },
  right: "work",
  route: "POST /tasks/{task}/start",
  once: true,
  command: {
    group: "Start work",
    arguments: "<task>",
    shows: "run",
    examples: [{ line: "belay start 7k2f", does: "Start a task that was written down earlier" }],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> => changeTask(store, input.task, (task) => startFromBacklog(store, task, input)),
});

export const rewritePrompt = operation({
  summary: "Change the prompt or the attachments of a task in the backlog",
  input: { task: id, prompt: prompt.optional(), attachments, detach: z.array(name).optional() },
  right: "annotate",
  route: "PUT /tasks/{task}/prompt",
  run: async (input, store): Promise<void> => rewriteBacklog(store, await lookUp(store, input.task), input),
});
