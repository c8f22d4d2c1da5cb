// The tools that start, steer and deliver a task's work.

import * as z from "zod";
import { BelayError } from "../../model/error.ts";
import { readAttachments } from "../attachments.ts";
import { attachments, course, flag, issue, place, plan, task, text } from "../fields.ts";
import { startingFolder } from "../reach.ts";
import { showTask, taskResult } from "../task-result.ts";
import { STOPS, tool, WORKS } from "../tool.ts";

export const runTask = tool({
  title: "Start a task",
  description:
    "Give a task to another coding agent. It works in a sandbox, in a Git worktree of its own, and Belay then runs the checks. It sees the committed files, and neither uncommitted changes nor this conversation. Returns at once: call wait_for_task next.",
  input: {
    prompt: z.string().optional().describe("What to do, with all that the agent must know. Needed without `issue`."),
    ...place,
    ...course,
    issue,
    title: text("What to call the task."),
    plan,
    attachments,
  },
  output: taskResult,
  annotations: { ...WORKS, openWorldHint: true },
  async run({ repository, attachments, ...input }, call) {
    const cwd = startingFolder(call.reach, repository);
    const given = { ...input, cwd, attachments: await readAttachments(attachments, call) };
    return showTask(await call.client.call("run", given, call.signal), call);
  },
});

export const sendToTask = tool({
  title: "Follow up on a task",
  description:
    "Send the task's agent a follow-up in the same conversation. During a run it is queued. Returns at once: call wait_for_task next.",
  input: {
    task,
    prompt: z.string().optional().describe("What to do next. Needed unless something else is sent along."),
    failedChecks: flag("Send along the output of the checks that failed."),
    findings: z
      .union([z.literal("all"), z.array(z.int().positive())])
      .optional()
      .describe('Send along the review\'s findings: "all", or their numbers from 1.'),
    unsent: flag("First send the follow-ups that were held back."),
    steer: flag("Add it to the turn in progress, if the agent supports that."),
    newSession: flag("Keep the files, but start a new conversation."),
    plan,
    attachments,
  },
  output: taskResult,
  annotations: { ...WORKS, openWorldHint: true },
  async run({ attachments, ...input }, call) {
    const given = { ...input, attachments: await readAttachments(attachments, call) };
    return showTask(await call.client.call("send", given, call.signal), call);
  },
});

export const stopTask = tool({
  title: "Stop a task",
  description: "Stop a task's run, and whatever Belay would do next. Its files stay. Returns once the run has ended.",
  input: { task },
  output: taskResult,
  annotations: STOPS,
  run: async (input, call) => showTask(await call.client.call("stop", input), call),
});

export const checkTask = tool({
  title: "Check a task again",
  description:
    "Run the task's checks again. They run by themselves after each turn, so this is for stale ones. Call wait_for_task next.",
  input: { task, prove: flag("Also run the change's tests without the rest of the change, where they should fail.") },
  output: taskResult,
  annotations: WORKS,
  run: async (input, call) => showTask(await call.client.call("check", input, call.signal), call),
});

export const reviewTask = tool({
  title: "Have a task reviewed",
  description:
    "Have an agent review the task's changes, read-only. Call wait_for_task next: the task's `review` then has the verdict and the findings.",
  input: {
    task,
    runtime: text("The reviewer. The default is the task's own agent, in a new conversation."),
    model: course.model,
    effort: course.effort,
  },
  output: taskResult,
  annotations: WORKS,
  run: async (input, call) => showTask(await call.client.call("review", input, call.signal), call),
});

export const deliverTask = tool({
  title: "Deliver a task",
  description:
    "Merge the task into the user's branch, or push it and open a draft pull request. Refused if its evidence has failed or is stale, or if the change has a concern. A merge needs a check of the repository's own. Call wait_for_task next.",
  input: {
    task,
    how: z.enum(["merge", "pr"]),
    tree: text("The task's `tree` when you read its diff. Any other is refused."),
    message: z.string().optional().describe("The commit message."),
    squash: flag("Make one commit, in place of the task's own."),
    follow: flag("For a pull request: return CI failures and review comments to the agent, until it is merged."),
  },
  output: taskResult,
  annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
  async run({ how, follow, ...input }, call) {
    const { client, signal } = call;
    if (how === "pr") return showTask(await client.call("pr", { ...input, follow }, signal), call);
    if (follow)
      throw new BelayError("usage", "Only a pull request is followed.", "leave it out.", { option: "follow" });
    return showTask(await client.call("merge", input, signal), call);
  },
});
