import PQueue from "p-queue";
import * as z from "zod";
import type { Task } from "../model/task.ts";
import { untilIdle } from "../scheduler/wait.ts";
import { listTasks } from "../store/tasks.ts";
import { stopCourse } from "../tasks/course.ts";
import type { Patch } from "../tasks/patch.ts";
import { viewPatch } from "../tasks/patch.ts";
import { stopTasks } from "../tasks/stop.ts";
import { viewTask } from "../tasks/view.ts";
import { diffChoice, id, name, option } from "./fields.ts";
import { CONVERSATIONS, changeTask, located, lookUp, showTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const list = operation({
  summary: "List tasks, newest first",
  input: {
    limit: option(z.int().nonnegative(), "count", "how many to list"),
    search: option(name, "words", "only those that have these in a prompt, a reply or a changed path"),
  },
  right: "read",
  scoped: true,
  route: "GET /tasks",
  async run({ limit, search, scope }, store): Promise<Task[]> {
    const all = listTasks(store, search || scope ? undefined : limit);
    const reached = all.filter(({ repository }) => scope?.includes(repository.path) ?? true);
    const found = (
      search ? await (await import("../tasks/search.ts")).searchTasks(store, reached, search) : reached
    ).slice(0, limit);
    const views = found.map((task) => async () => viewTask(store, await located(store, task), "listed"));
    // Each view runs Git in a worktree.
    return new PQueue({ concurrency: 4 }).addAll(views);
  },
});

export const show = operation({
  summary: "Show a task, judged against its worktree as it is now",
  input: { task: id },
  right: "read",
  route: "GET /tasks/{task}",
  run: async ({ task }, store): Promise<Task> => showTask(store, (await lookUp(store, task, CONVERSATIONS)).id),
});

export const diff = operation({
  summary: "Print a task's changes",
  input: { task: id, ...diffChoice },
  right: "read",
  run: async (input, store): Promise<Patch> => viewPatch(store, await lookUp(store, input.task, CONVERSATIONS), input),
});

export const wait = operation({
  summary: "Wait until a task is idle",
  input: { task: id },
  right: "read",
  async run({ task, signal }, store): Promise<Task> {
    const { id } = await lookUp(store, task, CONVERSATIONS);
    await untilIdle(store, id, signal);
    return showTask(store, id);
  },
});

export const stop = operation({
  summary: "Stop a task's run, and whatever Belay would do next",
  input: { task: id },
  right: "work",
  passive: true,
  route: "POST /tasks/{task}/stop",
  command: {
    group: "Follow it",
    arguments: "<task>",
    shows: "task",
    examples: [{ line: "belay stop 7k2f", does: "Stop it, and wait until its run has ended. Its files stay" }],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> =>
    changeTask(
      store,
      input.task,
      (task) => {
        store.commit(() => stopCourse(store, task.id));
        return stopTasks(store, [task], input.actor);
      },
      CONVERSATIONS,
    ),
});
