import * as operations from "../../operations/tasks.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT, note, print } from "../output.ts";
import { renderTaskList } from "../render/summary.ts";

const LISTED_TASKS = 30;

export const list = command({
  ...basedOn(operations.list),
  group: "Follow it",
  more: `It covers all repositories. Without a limit it shows ${LISTED_TASKS} tasks, or all of them as JSON.`,
  examples: [
    { line: "belay list", does: "List the newest tasks" },
    { line: 'belay list --search "date test" --limit 5', does: "Find a task by its words" },
  ],
  json: "`Task[]`",
  async action(input, flags) {
    const limit = input.limit ?? (flags.json ? undefined : LISTED_TASKS);
    const tasks = await (await connect()).call("list", { ...input, limit });
    await print(flags, tasks, renderTaskList);
    if (input.limit === undefined && tasks.length === limit) note(`These are the newest ${limit}. --limit shows more.`);
    return EXIT.done;
  },
});
