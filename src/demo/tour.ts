import { errorCode } from "../model/error.ts";
import type { Task } from "../model/task.ts";
import type { Client } from "../operations/client.ts";
import { DEMO_PROMPT } from "./calendar.ts";
import { NIGHT } from "./night.ts";

const runtimes = ["scripted", "rival"];

/** Really runs tasks until each kind of card is on the board. Returns once only those that go on for long are left. */
export async function fillBoard(belay: Client, cwd: string, signal: AbortSignal): Promise<void> {
  const run = (prompt: string, backlog = false): Promise<Task> =>
    belay.call("run", { prompt, cwd, approvals: "edits", backlog }, signal);
  const finish = async (started: Task | Promise<Task>): Promise<Task> =>
    belay.call("wait", { task: (await started).id }, signal);

  await run("Add a licence to the calendar", true);
  // The others start from this fix, so that their checks are about their own work.
  await finish(belay.call("merge", { task: (await finish(run(DEMO_PROMPT))).id }));
  const night = { ...NIGHT, review: "rival", fix: 1, deliver: "merge" };
  await belay.call("batch", { text: JSON.stringify(night), cwd }, signal);
  await run("Measure the test coverage");
  await run("Choose the first day of the week");
  const weeks = await finish(run("Add ISO week numbers"));
  await Promise.all([
    finish(belay.call("review", { task: weeks.id, runtime: "rival" })),
    finish(run("Name the months")),
  ]);
  const race = await belay.call(
    "race",
    { prompt: "Tell weekends from weekdays", cwd, approvals: "edits", runtimes },
    signal,
  );
  await Promise.all([...race.map(finish), finish(run("Import a calendar file"))]);
  await run("Check every year since 1582");
  await belay.call(
    "discuss",
    { prompt: "Which years did the old leap rule get wrong?", cwd, mode: "team", runtimes },
    signal,
  );
  await belay
    .call("design", { prompt: "A page for the next leap day", approvals: "edits" }, signal)
    .catch((error: unknown) => {
      if (errorCode(error) !== "browser-missing") throw error;
    });
}
