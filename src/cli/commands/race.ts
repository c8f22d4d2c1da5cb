import { openLibrary } from "../../library/library.ts";
import type { RankedTask } from "../../model/task.ts";
import { safeLine } from "../../model/wording.ts";
import { shortName } from "../../runtimes/registry.ts";
import { entrantsOf } from "../../workflows/race/entrants.ts";
import { catchInterrupt, present, stopOnInterrupt } from "../attend.ts";
import { EXIT, type ExitCode, exitCodeFor, type Flags, note, print, warn } from "../output.ts";
import { renderManifest } from "../render/manifest.ts";
import { renderTaskList } from "../render/summary.ts";
import { paint, table } from "../text.ts";
import { type RunFlags, runOptions } from "./launch.ts";

export async function race(
  prompt: string,
  { runtime: runtimes = [], ...flags }: Omit<RunFlags, "runtime"> & { runtime?: string[] },
): Promise<ExitCode> {
  const options = await runOptions(prompt, flags);
  const belay = await openLibrary();
  if (flags.dryRun) {
    const plans = await Promise.all(entrantsOf({ ...options, runtimes }).map(belay.plan));
    return print(flags, plans, () => plans.map(renderManifest).join("\n\n"));
  }
  const interrupt = catchInterrupt();
  const tasks = await belay.race({ ...options, runtimes, signal: interrupt.signal });
  for (const warning of new Set(tasks.flatMap(({ warnings }) => warnings))) warn(warning);
  if (flags.detach && !interrupt.signal.aborted) return print(flags, tasks, renderTaskList);

  // Several transcripts at once could not be read, and the person answers one request at a time.
  let asking = Promise.resolve();
  await Promise.all(
    tasks.map(async ({ id, runtime, waiting }) => {
      const say = (text: string): void => note(`${id} ${shortName(runtime)}: ${text}`);
      if (waiting) say(waiting);
      stopOnInterrupt(belay, id, interrupt.signal);
      for await (const { kind, payload } of belay.events(id, { follow: true, omit: ["tool.diff", "tool.output"] })) {
        if (kind === "run.started") say("started");
        if (kind === "check.finished") say(`check ${safeLine(payload.name)} ${payload.failure ?? "passed"}`);
        if (kind === "run.ended") say(`${payload.state}${payload.error ? `: ${safeLine(payload.error.message)}` : ""}`);
        if (kind !== "request.opened") continue;
        asking = asking.then(async () => {
          const request = await belay.request(payload.id);
          if (request.status === "pending") await present(request, { belay, flags, interrupt });
        });
        await asking;
      }
    }),
  );
  const ranked = await belay.rank(tasks[0]?.id ?? "");
  await print(flags, ranked, renderRanking);
  if (interrupt.signal.aborted) return EXIT.interrupted;
  const [best] = ranked;
  const failed = best?.checks.some(({ status }) => status !== "passed");
  return exitCodeFor(best?.run?.state ?? "failed") || (failed ? EXIT.failed : EXIT.done);
}

export async function rank(task: string, flags: Flags): Promise<ExitCode> {
  return print(flags, await (await openLibrary()).rank(task), renderRanking);
}

function renderRanking(tasks: RankedTask[]): string {
  const rows = tasks.map(({ id, runtime, rank }) => [
    `${rank.place}.`,
    paint("bold", id),
    shortName(runtime),
    safeLine(rank.reasons.join(" · ")),
  ]);
  const next = ["diff", "review", "merge"].map((command) => paint("cyan", `belay ${command} ${tasks[0]?.id}`));
  return `${table(rows)}\n\n${paint("dim", "next")}  ${next.join(" · ")}`;
}
