import * as z from "zod";
import type { Task } from "../model/task.ts";
import { getTask } from "../store/tasks.ts";
import { startRuns } from "../tasks/enqueue.ts";
import { planFollowUp, planRetry } from "../tasks/follow-up.ts";
import { dropUnsent, rewriteUnsent } from "../tasks/unsent.ts";
import { attachments, flag, id, newSession, option, planFirst, prompt } from "./fields.ts";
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
    prComments: guarded(option(z.array(id), "handle", "send along a comment of the pull request"), "decide"),
    failedChecks: flag("send along the output of the checks that failed"),
    unsent: flag("first send the follow-ups that were held back"),
    steer: flag("add it to the turn in progress"),
    plan: planFirst,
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
      async (task) => {
        const { prompt, prComments = [] } = input;
        const carried =
          prComments[0] &&
          (await (await import("../workflows/delivery/forge-feedback.ts")).withComments(task, prompt, prComments));
        return startRuns(
          store,
          await planFollowUp(store, task, carried ? carried.prompt : prompt, { ...input, ...carried }),
        );
      },
      CONVERSATIONS,
    ),
});

export const retry = operation({
  summary: "Send again what did not complete",
  input: { task: id, newSession },
  right: "work",
  route: "POST /tasks/{task}/retry",
  once: true,
  command: {
    group: "Start work",
    arguments: "<task>",
    shows: "run",
    examples: [
      { line: "belay retry 7k2f", does: "Go on after a turn failed or was stopped" },
      { line: "belay retry 7k2f --new-session", does: "The same, in a new conversation" },
    ],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, async (task) => startRuns(store, await planRetry(store, task, input)), CONVERSATIONS),
});

export const editUnsent = operation({
  summary: "Change a follow-up that is queued or held back",
  input: { task: id, run: id, prompt },
  right: "annotate",
  route: "PUT /tasks/{task}/unsent/{run}",
  internal: true,
  run: (input, store): void =>
    void store.commit(() => rewriteUnsent(store, getTask(store, input.task).id, input.run, input)),
});

export const removeUnsent = operation({
  summary: "Remove a follow-up that is queued or held back",
  input: { task: id, run: id },
  right: "annotate",
  route: "DELETE /tasks/{task}/unsent/{run}",
  internal: true,
  run: ({ task, run, actor }, store): void => dropUnsent(store, getTask(store, task).id, run, actor),
});
