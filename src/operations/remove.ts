import type { Reclaimed, Removal } from "../model/task.ts";
import { describeReclaimed } from "../model/wording.ts";
import { removeTask } from "../tasks/remove.ts";
import { reclaim } from "../workflows/gc.ts";
import { flag, id } from "./fields.ts";
import { CONVERSATIONS, lookUp } from "./lookup.ts";
import { operation } from "./operation.ts";

export const rm = operation({
  summary: "Save a task's files under a ref, then remove the task",
  input: { task: id },
  right: "discard",
  route: "DELETE /tasks/{task}",

  async run(input, store): Promise<Removal> {
    const task = await lookUp(store, input.task, CONVERSATIONS);
    return { id: task.id, repository: task.repository.path, ...(await removeTask(store, task, input.actor)) };
  },
});

export const gc = operation({
  summary: "Reclaim the disk of merged tasks and unused dependencies",
  input: { dryRun: flag("only say what would go") },
  right: "discard",
  route: "POST /gc",
  command: { group: "Follow it", print: describeReclaimed },
  run: ({ dryRun = false, actor }, store): Promise<Reclaimed> => reclaim(store, dryRun, actor),
});
