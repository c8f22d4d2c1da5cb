import * as operations from "../../operations/restore.ts";
import { attend, catchInterrupt } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH } from "../launch.ts";
import { note, print } from "../output.ts";
import { renderSummary } from "../render/summary.ts";

export const rewind = command({
  ...basedOn(operations.rewind),
  group: "Start work",
  arguments: "<task> <run>",
  examples: [
    { line: "belay rewind 7k2f 9d4x", does: "Go back to the files that run 9d4x left. `belay show` lists the runs" },
    { line: "belay rewind 7k2f undo", does: "Take the rewind back" },
  ],
  json: "`Task`",
  async action(input, flags) {
    const task = await (await connect()).call("rewind", input);
    note(`Rewound. The agent is told on its next turn. \`belay rewind ${task.id} undo\` takes it back.`);
    return print(flags, task, renderSummary);
  },
});

export const update = command({
  ...basedOn(operations.update),
  group: "Start work",
  arguments: "<task>",
  examples: [
    { line: "belay update 7k2f", does: "Catch up with the branch that the task started from" },
    { line: "belay update 7k2f --pull", does: "Take in what a colleague pushed to its pull request" },
  ],
  json: "`Task`",
  own: DETACH,
  async action(input, flags) {
    const belay = await connect();
    const interrupt = catchInterrupt();
    const { runs = [] } = await belay.call("show", { task: input.task });
    const updated = await belay.call("update", input);
    const moved = updated.runs?.some(({ id, purpose }) => purpose === "update" && !runs.some((run) => run.id === id));
    const done = input.pull ? "Took in what others pushed" : `Moved onto ${updated.baseCommit.slice(0, 12)}`;
    note(moved ? `${done}. \`belay rewind ${updated.id} undo\` takes that back.` : "It is up to date.");
    if (!moved || flags.detach) return print(flags, updated, renderSummary);
    return attend(updated, { belay, flags, interrupt, ownsRun: true });
  },
});
