import type { Task } from "../model/task.ts";
import { describeConfinement } from "../model/wording.ts";
import type { Client } from "../operations/client.ts";
import { flag } from "../operations/fields.ts";
import { shortName } from "../runtimes/registry.ts";
import { attend, catchInterrupt } from "./attend.ts";
import { connect } from "./connect.ts";
import { type ExitCode, type Flags, note, print, warn } from "./output.ts";
import { renderSummary } from "./render/summary.ts";
import { paint } from "./text.ts";

export const DETACH = { detach: flag("return at once; the run goes on") };

/** Starts a run, and unless it is detached follows it to its end. */
export async function launch(
  flags: Flags & { detach?: boolean },
  begin: (belay: Client, signal: AbortSignal) => Promise<Task>,
  home?: string,
): Promise<ExitCode> {
  const belay = await connect(home);
  const interrupt = catchInterrupt();
  const task = await begin(belay, interrupt.signal);
  const isNew = (task.runs?.length ?? 0) <= 1;
  if (isNew) for (const warning of task.warnings) warn(warning);
  if (flags.detach && !interrupt.signal.aborted) return print(flags, task, renderSummary);
  if (task.waiting) note(`${task.waiting} Ctrl-C takes it out of the queue; --detach leaves it there.`);
  if (isNew && task.run) {
    const facts = [
      task.id,
      shortName(task.runtime),
      task.remote ? "remote" : describeConfinement(task.run),
      task.branch,
    ];
    note(paint("dim", facts.filter(Boolean).join(" · "), process.stderr));
  }
  return attend(task, { belay, flags, interrupt, ownsRun: true });
}
