import * as z from "zod";
import { BelayError } from "../model/error.ts";
import type { Task } from "../model/task.ts";
import { startRuns } from "../tasks/enqueue.ts";
import { dropUnsent, planFollowUp, retryTask } from "../tasks/follow-up.ts";
import { attachments, flag, id, newSession, prompt } from "./fields.ts";
import { guarded } from "./input.ts";
import { CONVERSATIONS, changeTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const send = operation({
  summary: "Follow up in the same session; queued during a run",
  input: {
    task: id,
    prompt: prompt.default(""),
    findings: z.union([z.literal("all"), z.array(z.int().positive())]).optional(),
    comments: z.array(id).optional(),
    failedChecks: flag("send along the output of the checks that failed"),
    unsent: flag("first send the follow-ups that were held back"),
    steer: flag("add it to the turn in progress"),
    attachments,
    newSession,
  },
  right: "work",
  route: "POST /tasks/{task}/send",
  once: true,
  run: async (input, store): Promise<Task> =>
    changeTask(
      store,
      input.task,
      async (task) => startRuns(store, await planFollowUp(store, task, input.prompt, input)),
      CONVERSATIONS,
    ),
});

export const retry = operation({
  summary: "Send again what did not complete",
  input: { task: id, newSession },
  right: "work",
  route: "POST /tasks/{task}/retry",
  once: true,
  command: { group: "Start work", arguments: "<task>", shows: "run" },
  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, (task) => retryTask(store, task, input), CONVERSATIONS),
});

export const set = operation({
  summary: "Change a task",
  input: { task: id, dropUnsent: guarded(flag("remove the follow-ups that were held back"), "discard") },
  right: "work",
  route: "POST /tasks/{task}/set",
  once: true,
  command: { group: "Start work", arguments: "<task>", shows: "task" },
  async run(input, store): Promise<Task> {
    if (!input.dropUnsent)
      throw new BelayError("usage", "There is nothing to change.", "name a change.", { option: "dropUnsent" });
    return changeTask(store, input.task, (task) => dropUnsent(store, task, input.actor), CONVERSATIONS);
  },
});
