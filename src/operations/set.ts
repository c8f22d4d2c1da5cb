import type { Task } from "../model/task.ts";
import { changeSettings } from "../tasks/change.ts";
import { approvals, branch, commands, flag, id, option, title } from "./fields.ts";
import { guarded } from "./input.ts";
import { CONVERSATIONS, changeTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const set = operation({
  summary: "Change a task's title, branch, approvals or checks",
  input: {
    task: id,
    title,
    branch,
    approvals,
    checks: guarded(option(commands, "command", "a check, in place of those that it was given"), "widen"),
    dropChecks: guarded(flag("remove the checks that it was given"), "widen"),
    dropUnsent: guarded(flag("remove the follow-ups that were held back"), "annotate"),
  },
  right: "work",
  route: "POST /tasks/{task}/set",
  once: true,
  command: {
    group: "Start work",
    arguments: "<task>",
    shows: "task",
    examples: [
      { line: 'belay set 7k2f --title "Fix leap years" --branch fix/leap-years', does: "Rename a task and its branch" },
      { line: "belay set 7k2f --drop-unsent", does: "Remove the follow-ups that were held back" },
    ],
    json: "`Task`",
  },
  run({ dropChecks, checks = dropChecks ? [] : undefined, ...input }, store): Promise<Task> {
    // A design has no branch and no checks.
    const kinds = input.branch || checks ? undefined : CONVERSATIONS;
    return changeTask(store, input.task, (task) => changeSettings(store, task, { ...input, checks }), kinds);
  },
});
