import * as z from "zod";
import { MAX_TASKS } from "../config/batch-file.ts";
import type { QueuedMerge } from "../model/batch.ts";
import { describeQueue } from "../model/batch.ts";
import type { Delivery } from "../model/evidence.ts";
import type { Task } from "../model/task.ts";
import { watchPullRequest } from "../scheduler/pull-request.ts";
import { schedule } from "../scheduler/scheduler.ts";
import { liveMerges } from "../store/merges.ts";
import { getTask } from "../store/tasks.ts";
import { startRuns } from "../tasks/enqueue.ts";
import { followPullRequest } from "../workflows/delivery/follow.ts";
import { startPullRequest } from "../workflows/delivery/pull-request.ts";
import { queueMerges } from "../workflows/delivery/several.ts";
import { acceptTask, planMergeRun } from "../workflows/delivery/start.ts";
import { branch, flag, id, name, option, rounds, title } from "./fields.ts";
import { guarded } from "./input.ts";
import { changeTask, lookUp, showTask } from "./lookup.ts";
import { operation } from "./operation.ts";

const MAX_BODY = 30_000;

const accepting = {
  task: id,
  force: guarded(flag("go on despite failed or stale evidence; it is recorded"), "force"),
  tree: name.optional().describe("The tree that was looked at. Any other is refused."),
};

const delivering = {
  ...accepting,
  into: option(name, "branch", "the branch to deliver to (default: the one that the task started from)"),
  message: option(z.string(), "text", "the commit message"),
  squash: flag("make one commit, in place of the task's own"),
  verify: guarded(flag("run the commit hooks and `pre-push`"), "widen", (verify) => verify === false),
};

export const accept = operation({
  summary: "Accept the task's files as they are",
  input: accepting,
  right: "decide",
  route: "POST /tasks/{task}/accept",
  command: {
    group: "Deliver",
    arguments: "<task>",
    shows: "task",
    examples: [{ line: "belay accept 7k2f", does: "Accept a change that stopped for you, such as a deleted test" }],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> => changeTask(store, input.task, (task) => acceptTask(store, task, input)),
});

export const merge = operation({
  summary: "Commit the task onto its branch",
  input: delivering,
  right: "deliver",
  route: "POST /tasks/{task}/merge",

  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, async (task) => startRuns(store, await planMergeRun(store, task, input))),
});

export const mergeAll = operation({
  summary: "Merge several tasks through the queue, in this order",
  input: {
    tasks: z.array(id).min(1).max(MAX_TASKS),
    force: accepting.force,
    into: delivering.into,
    squash: delivering.squash,
    verify: delivering.verify,
    fix: option(
      rounds,
      "rounds",
      "with several: how often a conflict or a failure goes back to each agent (default: the task's own)",
    ),
  },
  right: "deliver",
  route: "POST /merges",
  async run(input, store): Promise<Task[]> {
    const named = await Promise.all(input.tasks.map((task) => lookUp(store, task)));
    const tasks = [...new Map(named.map((task) => [task.id, task])).values()];
    await queueMerges(store, tasks, input);
    await schedule(store);
    return Promise.all(tasks.map((task) => showTask(store, task.id)));
  },
});

export const queue = operation({
  summary: "List the merges that are in a queue, in their order",
  input: {},
  right: "read",
  route: "GET /merges",
  command: {
    group: "Deliver",
    print: describeQueue,
    examples: [{ line: "belay queue", does: "See which merges wait, and which are being checked" }],
    json: "`QueuedMerge[]`",
  },
  run(_, store): QueuedMerge[] {
    const merges = liveMerges(store);
    return merges.map((merge) => {
      const { taskId, job, place, gitDir } = merge;
      const { title, repository } = getTask(store, taskId);
      const isHead = merges.find((other) => other.gitDir === gitDir) === merge;
      return {
        taskId,
        title,
        repository: repository.path,
        branch: job.into,
        state: !place ? "preparing" : isHead ? "checking" : "waiting",
      };
    });
  },
});

export const pr = operation({
  summary: "Push the task and open a draft pull request, or look at it again",
  input: {
    ...delivering,
    title,
    body: option(z.string().max(MAX_BODY), "text", "the summary, in place of the agent's"),
    branch,
    project: option(
      name.regex(/^[\w.-]+(\/[\w.-]+)+$/, "It must be a path, such as owner/name"),
      "owner/name",
      "the project to open it in",
    ),
    ready: flag("open it as ready for review, or mark it so"),
    follow: flag("return CI failures and review comments to the agent, until it is merged"),
    fix: option(rounds, "rounds", "how many times in a row the agent gets them (default: 5)"),
    merge: flag("merge it on the forge, if that allows it"),
  },
  right: "deliver",
  route: "POST /tasks/{task}/pr",
  run: (input, store): Promise<Task> => changeTask(store, input.task, (task) => startPullRequest(store, task, input)),
});

export const follow = operation({
  summary: "Read the pull request's state again",
  input: { task: id },
  right: "work",
  route: "POST /tasks/{task}/follow",
  run: (input, store): Promise<Task> =>
    changeTask(store, input.task, (task) => followPullRequest(store, task, input.actor)),
});

export const watch = operation({
  summary: "Follow the pull request until it is merged or needs a person",
  input: { task: id },
  right: "work",
  run: async ({ task, signal }, store): Promise<AsyncIterable<Delivery>> =>
    watchPullRequest(store, (await lookUp(store, task)).id, signal),
});
