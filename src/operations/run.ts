import * as z from "zod";
import type { LaunchManifest } from "../model/manifest.ts";
import type { RunOptions } from "../model/options.ts";
import type { Task } from "../model/task.ts";
import { Standby } from "../runs/standby.ts";
import { getDiscussion } from "../store/discussions.ts";
import type { Store } from "../store/store.ts";
import { findTask, getTask } from "../store/tasks.ts";
import { viewTask } from "../tasks/view.ts";
import { agent, branch, effort, flag, model, name, newTask, option } from "./fields.ts";
import { showTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const run = operation({
  summary: "Make a task and run it",
  input: {
    ...agent("the agent to use"),
    ...newTask,
    branch,
    review: option(name, "id[:model]", "have this agent review the work, once its checks pass"),
    deliver: option(z.enum(["merge", "pr"]), "how", "deliver it once it has passed, with nobody there"),
    backlog: flag("write the task now, and start it later"),
  },
  right: "work",
  route: "POST /tasks",
  once: true,
  async run(input, store): Promise<Task> {
    // It starts up while the rest of this loads.
    const standby = input.remote || input.backlog ? undefined : new Standby(store.home);
    try {
      const { startTask } = await import("../tasks/start.ts");
      const id = await startTask(store, await withDiscussion(store, input), standby);
      return await viewTask(store, getTask(store, id), "whole", true);
    } finally {
      await standby?.release();
    }
  },
});

export const plan = operation({
  summary: "Compile what `run` would launch, and start nothing",
  input: run.input,
  right: "work",
  run: async (input, store): Promise<LaunchManifest> =>
    (await import("../tasks/start.ts")).planLaunch(store, await withDiscussion(store, input)),
});

export const race = operation({
  summary: "Run one prompt on several agents, and rank the results",
  input: {
    runtimes: z.array(name).default([]).meta({ title: "id[:model]", description: "an agent to race" }),
    model,
    effort,
    ...newTask,
  },
  right: "work",
  route: "POST /races",
  once: true,
  async run(input, store): Promise<Task[]> {
    const { startRace } = await import("../workflows/race/start.ts");
    const ids = await startRace(store, await withDiscussion(store, input));
    return Promise.all(ids.map((task) => showTask(store, task)));
  },
});

/** A task that comes from a discussion gets it as an attachment, and starts from the task that was discussed, if any. */
async function withDiscussion<Options extends Pick<RunOptions, "from" | "attachments" | "base" | "after">>(
  store: Store,
  options: Options,
): Promise<Options & { filesOf?: string | undefined }> {
  if (options.from === undefined) return options;
  const { handOver } = await import("../workflows/discussion/hand-over.ts");
  const { id, taskId } = getDiscussion(store, options.from);
  const about = findTask(store, taskId ?? "");
  const filesOf = about?.worktree && !options.base && !options.after?.length ? about.id : undefined;
  return { ...options, filesOf, attachments: handOver(store, id, options.attachments) };
}
