import type { Task } from "../model/task.ts";
import { startReview } from "../workflows/review/start.ts";
import { agent, id } from "./fields.ts";
import { changeTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const review = operation({
  summary: "Have an agent review the changes, read-only",
  input: { task: id, ...agent("the reviewer (default: the task's agent, in a new session)") },
  right: "work",
  route: "POST /tasks/{task}/review",
  once: true,
  command: { group: "Gather evidence", arguments: "<task>", shows: "run" },
  run: (input, store): Promise<Task> => changeTask(store, input.task, (task) => startReview(store, task, input)),
});
