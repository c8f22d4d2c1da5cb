// The tools that say how tasks stand.

import * as z from "zod";
import { activityAfter } from "../../model/activity.ts";
import type { Entry } from "../../model/event.ts";
import { standingOf } from "../../model/evidence.ts";
import type { Task } from "../../model/task.ts";
import { agentLine } from "../../model/wording.ts";
import { cursor, nextCursor, seconds, task, text, waitForPerson } from "../fields.ts";
import { offsetOf, pageOfList } from "../paging.ts";
import { showTask, taskResult } from "../task-result.ts";
import { READS, tool } from "../tool.ts";
import { waitEnded, waitOn } from "../waiting.ts";

/** Many clients give up on a call after 60 s. */
const WAIT_SECONDS = 45;

export const waitForTask = tool({
  title: "Wait for a task",
  description:
    "Wait until a task's run, checks and review have ended, and return the task. Returns early if a person must decide a request, or when the time is up: `waitEnded` says which. Cancelling the wait does not stop the run.",
  input: {
    task,
    timeoutSeconds: seconds.default(WAIT_SECONDS).describe("Keep it below your own limit for a tool call."),
    waitForPerson,
  },
  output: taskResult.extend({ waitEnded }),
  annotations: READS,
  async run({ task, timeoutSeconds, waitForPerson }, call) {
    const { client } = call;
    const { id, waiting } = await client.call("show", { task });
    const feed = await client.call("events", { task: id, omit: ["tool.diff"] });
    let after = feed.after;
    let activity = waiting ?? "Working";
    const look = async () => {
      const hasRequest = (await client.call("inbox", {})).some(({ taskId }) => taskId === id);
      for (let page = feed.read(after); page.length > 0; page = feed.read(after))
        for (const { cursor, data } of page) {
          activity = markedActivity(data.event) ?? activity;
          after = cursor;
        }
      return { isIdle: feed.isOver?.() ?? false, hasRequest, activity: hasRequest ? "Waiting for a person" : activity };
    };
    const waitEnded = await waitOn(look, { seconds: timeoutSeconds, waitForPerson }, call);
    return { waitEnded, ...(await showTask(await client.call("show", { task: id }), call)) };
  },
});

export const getTask = tool({
  title: "Read a task",
  description: "Return a task as it is now: its state, changed files, checks, review and the agent's reply.",
  input: { task },
  output: taskResult,
  annotations: READS,
  run: async (input, call) => showTask(await call.client.call("show", input), call),
});

export const listTasks = tool({
  title: "List tasks",
  description: "List the tasks of the repositories that you may reach, newest first and in brief.",
  input: {
    search: text("Only those that have these words in a prompt, a reply or a changed path."),
    limit: z.int().min(1).max(100).default(20),
    cursor,
  },
  output: z.object({
    tasks: z.array(z.looseObject({ id: z.string(), title: z.string(), phase: z.string() })),
    nextCursor,
    repositories: z.array(z.string()).describe("Those that you may reach."),
  }),
  annotations: READS,
  async run({ search, limit, cursor }, { client, reach }) {
    const offset = offsetOf(cursor);
    // One more tells whether there is another page.
    const tasks = await client.call("list", { search, limit: offset + limit + 1 });
    const { items, nextCursor } = pageOfList(tasks.map(inBrief), offset, limit);
    return { tasks: items, nextCursor, repositories: reach.scope };
  },
});

/** A tool call's title is the agent's own word. */
function markedActivity(entry: Entry): string | undefined {
  const activity = activityAfter(entry);
  const isTitle = entry.kind === "tool.started" || entry.kind === "tool.updated";
  return activity && isTitle ? agentLine(activity) : activity;
}

function inBrief({ id, title, repository, runtime, phase, busy, run, lines, checks, review, batch }: Task): object {
  return {
    id,
    title,
    repository,
    runtime,
    phase,
    busy,
    run: run && { id: run.id, state: run.state },
    lines,
    checks,
    review: review && { verdict: standingOf(review), stale: review.stale },
    batch,
  };
}
