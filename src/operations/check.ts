import type { Task } from "../model/task.ts";
import { recheckTask } from "../tasks/recheck.ts";
import { flag, id } from "./fields.ts";
import { guarded } from "./input.ts";
import { changeTask } from "./lookup.ts";
import { operation } from "./operation.ts";

export const check = operation({
  summary: "Run the checks again",
  input: {
    task: id,
    prove: flag("also run the change's tests on the base, where they should fail"),
    updateSettings: guarded(
      flag("first take the checkout's setup and checks as they are, also if that drops a check"),
      "widen",
    ),
  },
  right: "work",
  route: "POST /tasks/{task}/check",
  command: {
    group: "Gather evidence",
    arguments: "<task>",
    shows: "run",
    examples: [
      { line: "belay check 7k2f", does: "Check it again, after you have edited its files" },
      { line: "belay check 7k2f --prove", does: "Also see that its tests fail without the change" },
    ],
    json: "`Task`",
  },
  run: (input, store): Promise<Task> => changeTask(store, input.task, (task) => recheckTask(store, task, input)),
});
