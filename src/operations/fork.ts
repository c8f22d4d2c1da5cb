import type { Task } from "../model/task.ts";
import { forkTask } from "../tasks/fork.ts";
import { agent, id, newSession, prompt } from "./fields.ts";
import { lookUp, showTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const fork = operation({
  summary: "Make a task from this one's files and conversation",
  input: { task: id, prompt: prompt.optional(), ...agent("hand the files and a summary to this agent"), newSession },
  right: "work",
  route: "POST /tasks/{task}/fork",
  once: true,
  command: {
    group: "Start work",
    arguments: "<task> [prompt]",
    shows: "run",
    examples: [
      { line: 'belay fork 7k2f "try it with a cache instead"', does: "Try another way, and keep the first" },
      { line: "belay fork 7k2f --runtime OTHER", does: "Hand the work to another agent" },
    ],
    json: "`Task`",
  },
  run: async (input, store): Promise<Task> =>
    showTask(store, await forkTask(store, await lookUp(store, input.task), input.prompt, input)),
});
