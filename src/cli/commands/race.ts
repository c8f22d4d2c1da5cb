import { during } from "../../diagnostics/progress.ts";
import type { RankedTask } from "../../model/task.ts";
import { UNSHOWN } from "../../model/transcript/remarks.ts";
import { safeLine } from "../../model/wording.ts";
import * as compare from "../../operations/compare.ts";
import * as operations from "../../operations/run.ts";
import { shortName } from "../../runtimes/registry.ts";
import { entrantsOf } from "../../workflows/race/entrants.ts";
import { catchInterrupt, present, stopOnInterrupt } from "../attend.ts";
import { basedOn, command } from "../command.ts";
import { connect } from "../connect.ts";
import { DETACH } from "../launch.ts";
import { EXIT, exitCodeFor, note, print, warn } from "../output.ts";
import { renderManifest } from "../render/manifest.ts";
import { renderTaskList } from "../render/summary.ts";
import { paint, table } from "../text.ts";
import { DRY_RUN } from "./run.ts";

export const race = command({
  ...basedOn(operations.race),
  group: "Start work",
  arguments: "[prompt]",
  examples: [
    {
      line: 'belay race "speed up the CSV import" --runtime AGENT --runtime OTHER --check "npm test"',
      does: "Make a task for each of two agents, and rank them by their checks",
    },
  ],
  json: "`RankedTask[]`, best first. With `--detach`, `Task[]`. With `--dry-run`, `LaunchManifest[]`",
  own: { ...DETACH, ...DRY_RUN },
  async action(input, flags) {
    const belay = await connect();
    if (flags.dryRun) {
      const plans = await Promise.all(
        entrantsOf({ runtimes: [], ...input }).map((entrant) => belay.call("plan", entrant)),
      );
      return print(flags, plans, () => plans.map(renderManifest).join("\n\n"));
    }
    const interrupt = catchInterrupt();
    const tasks = await belay.call("race", input, interrupt.signal);
    for (const warning of new Set(tasks.flatMap(({ warnings }) => warnings))) warn(warning);
    if (flags.detach && !interrupt.signal.aborted) return print(flags, tasks, renderTaskList);

    // Several transcripts at once could not be read, and the person answers one request at a time.
    let asking = Promise.resolve();
    const running = new Set(tasks.map(({ id }) => id));
    const entrants = tasks.map(async ({ id, runtime, waiting }) => {
      const say = (text: string): void => note(`${id} ${shortName(runtime)}: ${text}`);
      if (waiting) say(waiting);
      stopOnInterrupt(belay, id, interrupt.signal);
      for await (const { event } of belay.events({ task: id, after: 0, omit: UNSHOWN }, { follow: true })) {
        const { kind, payload } = event;
        if (kind === "run.started") say("started");
        if (kind === "check.finished") say(`check ${safeLine(payload.name)} ${payload.failure ?? "passed"}`);
        if (kind === "run.ended") say(`${payload.state}${payload.error ? `: ${safeLine(payload.error.message)}` : ""}`);
        if (kind !== "request.opened") continue;
        asking = asking.then(async () => {
          const request = await belay.call("request", { request: payload.id });
          if (request.status === "pending") await present(request, { belay, flags, interrupt });
        });
        await asking;
      }
      running.delete(id);
    });
    await during(
      () => `Racing: ${tasks.length - running.size} of ${tasks.length} done`,
      () => Promise.all(entrants),
    );
    const ranked = await belay.call("rank", { task: tasks[0]?.id ?? "" });
    await print(flags, ranked, renderRanking);
    if (interrupt.signal.aborted) return EXIT.interrupted;
    const [best] = ranked;
    const failed = best?.checks.some(({ status }) => status !== "passed");
    return exitCodeFor(best?.run?.state ?? "failed") || (failed ? EXIT.failed : EXIT.done);
  },
});

export const rank = command({
  ...basedOn(compare.rank),
  group: "Gather evidence",
  arguments: "<task>",
  examples: [{ line: "belay rank 7k2f", does: "Rank a race again, after a review or a follow-up" }],
  json: "`RankedTask[]`, best first",
  async action(input, flags) {
    return print(flags, await (await connect()).call("rank", input), renderRanking);
  },
});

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
