import * as z from "zod";
import { during } from "../../diagnostics/progress.ts";
import type { Task } from "../../model/task.ts";
import { count } from "../../model/wording.ts";
import * as operations from "../../operations/deliver.ts";
import { id } from "../../operations/fields.ts";
import { catchInterrupt, stopOnInterrupt } from "../attend.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH, launch } from "../launch.ts";
import type { ExitCode } from "../output.ts";
import { EXIT, note, print, refuseFlags } from "../output.ts";
import { renderSummary } from "../render/summary.ts";

export const merge = command({
  summary: "Commit tasks onto their branch; several go through the merge queue, in this order",
  input: { ...operations.merge.input, fix: operations.mergeAll.input.fix },
  group: "Deliver",
  arguments: "<task> [more...]",
  examples: [
    { line: "belay merge 7k2f", does: "Merge one task" },
    { line: 'belay merge 7k2f --squash -m "Fix the date test"', does: "Merge it as one commit" },
    { line: "belay merge 7k2f 5h1c --fix 2", does: "Merge two in order, and return conflicts to their agents" },
  ],
  json: "`Task`. For several tasks, `Task[]`",
  own: { more: z.array(id).default([]), ...DETACH },
  async action({ fix, ...input }, flags) {
    if (flags.more.length === 0 && fix === undefined)
      return launch(flags, (belay, signal) => belay.call("merge", input, signal));
    const { task, message, tree, ...shared } = input;
    refuseFlags({ message }, ["message"], "is for a single merge");
    const belay = await connect();
    const { signal } = catchInterrupt();
    const queued = await belay.call("mergeAll", { ...shared, fix, tasks: [task, ...flags.more] });
    const show = (tasks: Task[]): Promise<ExitCode> =>
      print(flags, flags.more.length > 0 ? tasks : tasks[0], () =>
        tasks.map((each) => renderSummary(each)).join("\n\n"),
      );
    if (flags.detach) return show(queued);
    note(`${count(queued.length, "task")} in the merge queue. \`belay queue\` shows it.`);
    for (const { id } of queued) stopOnInterrupt(belay, id, signal);
    const tasks: Task[] = [];
    await during(
      () => `Checking and merging: ${tasks.length} of ${queued.length} done`,
      async () => {
        for (const { id } of queued) tasks.push(await belay.call("wait", { task: id }));
      },
    );
    await show(tasks);
    const hasLanded = ({ delivery }: Task): boolean => delivery?.state === "merged" && !delivery.stale;
    return signal.aborted ? EXIT.interrupted : tasks.every(hasLanded) ? EXIT.done : EXIT.failed;
  },
});
