import { setTimeout as sleep } from "node:timers/promises";
import { openLibrary } from "../../library/library.ts";
import type { Library } from "../../library/operations.ts";
import { Failure } from "../../model/error.ts";
import type { DeliveryOptions } from "../../model/options.ts";
import type { Task } from "../../model/task.ts";
import { catchInterrupt, watchRuns } from "../attend.ts";
import { EXIT, type ExitCode, type Flags, note, print, refuseFlags } from "../output.ts";
import { renderDelivery } from "../render/evidence.ts";
import { renderSummary } from "../render/summary.ts";
import { type LaunchFlags, launch } from "./launch.ts";

const WATCH_MS = 15_000;

type DeliveryFlags = LaunchFlags & DeliveryOptions & { watch?: boolean };

export async function accept(task: string, flags: Flags & { force?: boolean }): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).accept(task, flags), renderSummary);
}

export function merge(task: string, flags: DeliveryFlags): Promise<ExitCode> {
  return launch(flags, (belay) => belay.merge(task, flags));
}

export async function pr(reference: string, flags: DeliveryFlags): Promise<ExitCode> {
  if (flags.detach) refuseFlags(flags, ["watch"], "cannot go with --detach");
  const belay = await openLibrary();
  const interrupt = catchInterrupt();
  const runs = (await belay.task(reference)).runs?.length;
  const started = await belay.pr(reference, flags);
  if (flags.detach) return print(flags, started, renderSummary);
  const ran = started.runs?.length !== runs;
  let { task, code } = ran
    ? await watchRuns(started, { belay, flags, interrupt, ownsRun: true })
    : { task: started, code: EXIT.done };
  if (code === EXIT.done && flags.watch) task = await follow(belay, task, interrupt.signal);
  await print(flags, task, () => `\n${renderSummary(task)}`);
  return code === EXIT.done && flags.watch && needsPerson(task) ? EXIT.failed : code;
}

async function follow(belay: Library, task: Task, signal: AbortSignal, shown = ""): Promise<Task> {
  const pullRequest = task.delivery?.pullRequest;
  if (!pullRequest || pullRequest.state === "merged" || needsPerson(task)) return task;
  const state = renderDelivery(task);
  if (state !== shown) note(state);
  await sleep(WATCH_MS, undefined, { signal });
  const latest = await belay.followPr(task.id).catch((error: unknown) => {
    throw Failure.after("The pull request is open, but cannot be followed.", error);
  });
  return follow(belay, latest, signal, state);
}

function needsPerson({ delivery }: Task): boolean {
  const { state, review, checks = [] } = delivery?.pullRequest ?? {};
  if (state === "merged") return false;
  return state === "closed" || review === "changes-requested" || checks.some(({ status }) => status === "failed");
}
