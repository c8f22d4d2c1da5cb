import { during } from "../../diagnostics/progress.ts";
import { needsPerson } from "../../model/evidence.ts";
import type { Task } from "../../model/task.ts";
import type { Client } from "../../operations/client.ts";
import * as operations from "../../operations/deliver.ts";
import { flag } from "../../operations/fields.ts";
import { catchInterrupt, watchRuns } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH } from "../launch.ts";
import { EXIT, note, print, refuseFlags } from "../output.ts";
import { renderDelivery } from "../render/evidence.ts";
import { renderSummary } from "../render/summary.ts";

export const pr = command({
  ...basedOn(operations.pr),
  group: "Deliver",
  arguments: "<task>",
  examples: [
    { line: "belay pr 7k2f", does: "Open a draft pull request" },
    { line: "belay pr 7k2f --ready --follow", does: "Ask for review, and have the agent answer CI and reviewers" },
  ],
  json: "`Task`",
  own: { ...DETACH, watch: flag("follow it until it is merged or needs you") },
  async action(input, flags) {
    if (flags.detach) refuseFlags(flags, ["watch"], "cannot go with --detach");
    const belay = await connect();
    const interrupt = catchInterrupt();
    const before = await belay.call("show", { task: input.task });
    const started = await belay.call("pr", input);
    if (flags.detach) return print(flags, started, renderSummary);
    const ran = started.runs?.slice(before.runs?.length).some(({ purpose }) => purpose === "pr");
    const pushed = ran
      ? await watchRuns(started, { belay, flags, interrupt, ownsRun: true })
      : { task: started, code: EXIT.done };
    const watches = pushed.code === EXIT.done && flags.watch;
    const task = watches
      ? await during("Watching the pull request", () => watch(belay, started.id, interrupt.signal))
      : pushed.task;
    await print(flags, task, () => `\n${renderSummary(task)}`);
    const isStuck = task.course?.follow ? task.course.halt : task.delivery && needsPerson(task.delivery);
    return watches && isStuck ? EXIT.failed : pushed.code;
  },
});

async function watch(belay: Client, task: string, signal: AbortSignal): Promise<Task> {
  let shown = "";
  for await (const _ of await belay.call("watch", { task }, signal)) {
    const state = renderDelivery(await belay.call("show", { task }));
    if (state !== shown) note(state);
    shown = state;
  }
  return belay.call("show", { task });
}
